#include "model/search/beam.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/random.h"
#include "testing/support/expect.h"

namespace tokendrop {
namespace {

using Ids = std::vector<TokenId>;
using Steps = std::vector<std::vector<Candidate>>;

constexpr SearchTokens kTokens = {
    .special = {.end = 0, .unknown = 1, .space = 4}};

// Each step has 2 * width candidates for each live row.
std::vector<Hypothesis> Search(const BeamOptions& options, const Steps& steps,
                               StepInput& input) {
  Beam beam(options, kTokens);
  SlotPool pool;
  for (const std::vector<Candidate>& candidates : steps) {
    input.Clear();
    beam.AppendRows(pool, input);
    EXPECT_EQ(candidates.size(), beam.live() * beam.candidates_needed());
    beam.Advance(candidates, beam.candidates_needed(), pool);
  }
  EXPECT_EQ(beam.live(), 0);
  return beam.End(pool);
}

TEST(BeamTest, NeitherNothingNorASpaceAloneIsATranslation) {
  StepInput input;
  const Hypothesis best =
      Search(
          {.search = {.beam = 1, .max_length = 10}},
          {{{0, -0.1F}, {4, -3}}, {{0, -0.1F}, {5, -3}}, {{0, -0.1F}, {5, -3}}},
          input)
          .at(0);
  EXPECT_EQ(best.ids, (Ids{4, 5}));
  EXPECT_FLOAT_EQ(best.score, -6.1F / 3);
}

TEST(BeamTest, TheLastPieceOfWhatIsBarredIsBannedAfterTheOthers) {
  const BeamOptions options{.search = {.beam = 1, .max_length = 10},
                            .barred = {{5, 6}, {8}, {7, 9}}};
  StepInput input;
  Search(options, {{{5, -1}, {7, -2}}, {{0, -1}, {7, -2}}}, input);
  EXPECT_EQ(input.banned.ids, (Ids{1, 6, 8}));
}

TEST(BeamTest, AForcedFirstPieceIsFreeAndIsNoText) {
  StepInput input;
  const Hypothesis best =
      Search({.search = {.beam = 1, .max_length = 10}, .first = 7},
             {{{5, -1}, {6, -2}}, {{0, -0.1F}, {5, -3}}, {{0, -0.3F}, {5, -3}}},
             input)
          .at(0);
  EXPECT_EQ(best.ids, (Ids{5}));
  EXPECT_FLOAT_EQ(best.score, -3.3F / 3);
}

TEST(BeamTest, TheLengthPenaltyOrdersTheNBest) {
  constexpr Candidate kNone = {9, -INFINITY};
  // "5" has log-probability -2 over 2 pieces, and "5 6" has -2.4 over 3.
  const Steps steps = {{{5, -1}, kNone, kNone, kNone},
                       {{0, -1}, {6, -1.2F}, kNone, kNone},
                       {{0, -0.2F}, kNone, kNone, kNone}};
  StepInput input;
  const auto plain = Search({.search = {.beam = 2,
                                        .n_best = 2,
                                        .length_penalty = 0,
                                        .max_length = 9}},
                            steps, input);
  const auto per_piece = Search(
      {.search = {.beam = 2, .n_best = 2, .max_length = 9}}, steps, input);
  EXPECT_EQ(plain.at(0).ids, (Ids{5}));
  EXPECT_FLOAT_EQ(plain.at(1).score, -2.4F);
  EXPECT_EQ(per_piece.at(0).ids, (Ids{5, 6}));
  EXPECT_FLOAT_EQ(per_piece.at(1).score, -1);
}

// Search checks that each step has as many rows as it is given candidates for.
TEST(BeamTest, WhatTrailsByMoreThanTheMarginTakesNoRow) {
  constexpr Candidate kNone = {9, -INFINITY};
  const Steps steps = {
      {{5, -1}, {6, -3.1F}, kNone, kNone},  // "6" trails a live hypothesis.
      {{0, -1}, {7, -2.9F}, kNone, kNone},
      {{8, -0.2F}, {0, -0.3F}, kNone, kNone}};  // Both trail the finished one.
  StepInput input;
  const auto found = Search(
      {.search = {.beam = 2, .beam_margin = 2, .n_best = 2, .max_length = 9}},
      steps, input);
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(found[0].ids, (Ids{5}));
}

TEST(BeamTest, WhatWouldRepeatAnNgramIsBanned) {
  Steps steps;
  for (const TokenId id : {5, 8, 7, 5, 6, 7, 5, 0})
    steps.push_back({{id, -1}, {9, -5}});
  for (const auto& [size, banned] : {std::pair(0, Ids{1}),
                                     {1, {1, 5, 5, 5, 6, 7, 7, 8}},
                                     {2, {1, 6, 8}},
                                     {3, {1, 6}},
                                     {4, {1}},
                                     {99, {1}}}) {
    StepInput input;
    Search({.search = {.beam = 1, .max_length = 20, .no_repeat_ngram = size}},
           steps, input);
    EXPECT_EQ(input.banned.ids, banned) << size;
  }
}

// The model prefers 5, and would end at once.
TEST(BeamTest, EveryPhraseIsWrittenHoweverUnlikelyItIs) {
  const Phrases phrases = {{7, 8}, {7, 9, 9}, {6}};
  for (const int width : {2, 6}) {
    Beam beam({.search = {.beam = width, .max_length = 30}, .phrases = phrases},
              kTokens);
    SlotPool pool;
    const int stride = beam.candidates_needed();
    while (beam.live() > 0) {
      StepInput input;
      beam.AppendRows(pool, input);
      std::vector<Candidate> candidates;
      for (const TokenId wanted : input.wanted) {
        candidates.insert(candidates.end(), {{0, -0.5F}, {5, -1}});
        candidates.insert(candidates.end(), stride - 2, {3, -INFINITY});
        if (wanted >= 0) candidates.back() = {wanted, -20};
      }
      beam.Advance(candidates, stride, pool);
    }
    const Hypothesis best = beam.End(pool).at(0);
    EXPECT_TRUE(best.ended);
    for (const Ids& phrase : phrases)
      EXPECT_FALSE(std::ranges::search(best.ids, phrase).empty()) << width;
  }
}

TEST(BeamTest, APhraseThatGrowsIntoALongerWordDoesNotCount) {
  StepInput input;
  const Hypothesis best =
      Search({.search = {.beam = 1, .max_length = 9},
              .phrases = {{7}},
              .continues_word = [](TokenId id) { return id == 8; }},
             {{{5, -9}, {7, -1}},
              {{8, -1}, {5, -9}},
              {{0, -1}, {7, -2}},
              {{0, -1}, {5, -9}}},
             input)
          .at(0);
  EXPECT_EQ(best.ids, (Ids{7, 8, 7}));
}

TEST(BeamTest, APhraseIsBannedBeforeItsTurnAndAfterIt) {
  Beam beam({.search = {.beam = 1, .max_length = 9},
             .phrases = {{6}, {7, 8}},
             .only_once = 0b11,
             .in_order = 0b11},
            kTokens);
  SlotPool pool;
  // Writes `id`, and tells which ends of phrases were banned at that step.
  const auto banned_at = [&](TokenId id) {
    StepInput input;
    beam.AppendRows(pool, input);
    const TokenId wanted = input.wanted[0];
    beam.Advance({{id, -1}, {wanted, wanted == id ? -1 : -INFINITY}}, 2, pool);
    std::erase_if(input.banned.ids, [](TokenId other) { return other < 6; });
    return input.banned.ids;
  };
  EXPECT_EQ(banned_at(7), Ids{});
  EXPECT_EQ(banned_at(5), Ids{8});
  EXPECT_EQ(banned_at(6), Ids{});
  EXPECT_EQ(banned_at(7), Ids{6});
  EXPECT_EQ(banned_at(8), Ids{6});
  EXPECT_EQ(banned_at(7), Ids{6});
  EXPECT_EQ(banned_at(5), (Ids{6, 8}));
}

TEST(BeamTest, ForcedPiecesAreScoredOneByOne) {
  StepInput input;
  const Hypothesis best =
      Search({.search = {.beam = 1, .max_length = 3},
              .first = 9,
              .forced = {6, 7}},
             {{{5, -1}, {6, -2}}, {{5, -1}, {6, -3}}, {{0, -1}, {7, -4}}},
             input)
          .at(0);
  EXPECT_EQ(input.wanted, (Ids{7}));
  EXPECT_EQ(best.ids, (Ids{6, 7}));
  EXPECT_EQ(best.forced_scores, (std::vector<float>{-3, -4}));
}

TEST(BeamTest, HoldsJustTheSlotsOfItsLiveHypotheses) {
  Random random(3);
  SlotPool pool;
  for (int round = 0; round < 50; ++round) {
    Beam beam({.search = {.beam = 3, .max_length = 12}}, kTokens);
    for (int steps = round % 14; steps > 0 && beam.live() > 0; --steps) {
      StepInput input;
      beam.AppendRows(pool, input);
      const std::vector<Slot>& seen = input.history.key_rows;
      ASSERT_EQ(pool.in_use(), std::set(seen.begin(), seen.end()).size());
      std::vector<Candidate> candidates(6 * beam.live());
      for (Candidate& candidate : candidates) {
        candidate = {static_cast<TokenId>(random.Below(12)),
                     -static_cast<float>(random.Uniform())};
      }
      beam.Advance(candidates, 6, pool);
    }
    beam.End(pool);
    ASSERT_EQ(pool.in_use(), 0);
  }
}

}  // namespace
}  // namespace tokendrop
