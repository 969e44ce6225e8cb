// Search and cached decoding against the teacher-forced pass, in both kernels.

#include "model/transformer.h"

#include <map>

#include "model/cached_decoder.h"
#include "model/search_batch.h"
#include "testing/expect.h"
#include "testing/tiny_model.h"

namespace tokendrop {
namespace {

using Ids = std::vector<TokenId>;

class DecodingTest : public ::testing::TestWithParam<
                         std::tuple<NormPlacement, bool, KernelChoice>> {
 protected:
  std::unique_ptr<StepDecoder> NewDecoder() const {
    return Must(PrepareDecoders(config_, weights_, Device{},
                                std::get<2>(GetParam())))();
  }

  // Row t holds the log-probabilities of what follows `prefix`'s first t ids.
  HostTensor TeacherForced(const Ids& source, Ids prefix) const {
    Sequences sources;
    Sequences inputs;
    sources.Add(source);
    prefix.insert(prefix.begin(), kZeroVector);
    inputs.Add(prefix);
    return ToHost(model_
                      .Logits(model_.TeacherForce(
                          sources, model_.Encode(sources), inputs))
                      .log_softmax(1));
  }

  float LogProbability(const Ids& source, const Hypothesis& hypothesis) const {
    const HostTensor table = TeacherForced(source, hypothesis.ids);
    float sum = 0;
    for (int t = 0; t < hypothesis.length(); ++t) {
      sum +=
          table
              .values[t * 7 +
                      (t < std::ssize(hypothesis.ids) ? hypothesis.ids[t] : 0)];
    }
    return sum;
  }

  // Each source joins the batch one step after the one before.
  std::vector<Hypothesis> Search(const std::vector<Ids>& sources, int beam,
                                 int max_length) const {
    SearchBatch batch(NewDecoder(), kTinySpecial, 1000);
    std::vector<Hypothesis> results(sources.size());
    for (size_t i = 0; i < sources.size(); ++i) {
      batch.Add(
          {.source = sources[i],
           .beam = beam,
           .max_length = max_length,
           .done = [&, i](const auto& result) { results[i] = Must(result); }});
      batch.Step();
    }
    while (!batch.empty()) batch.Step();
    return results;
  }

  ModelConfig config_ =
      TinyConfig(std::get<0>(GetParam()), std::get<1>(GetParam()));
  HostTensors weights_ = RandomTensors(TensorTable(config_), 5);
  Transformer model_{config_, ToDevice(weights_, at::kCPU), AtenKernels()};
  std::vector<Ids> sources_ = {
      {4, 5, 0}, {6, 0}, {5, 1, 4, 6, 6, 5, 0}, {6, 6, 4, 0}};
};

TEST_P(DecodingTest, StepsEqualTheTeacherForcedPassAfterAnyReordering) {
  const std::unique_ptr<StepDecoder> decoder = NewDecoder();
  Sequences source;
  source.Add(sources_[0]);
  Must(decoder->Encode(source, {9, 2, 5}));
  struct Path {
    Ids ids;
    std::vector<Slot> slots;
  };
  std::vector<Path> paths(3);
  Random random(7);
  for (Slot next = 10; next < 34;) {
    StepInput input;
    input.source.Add(3, {9, 2, 5});
    for (Path& path : paths) {
      path.slots.push_back(next);
      input.ids.push_back(path.ids.empty() ? kZeroVector : path.ids.back());
      input.positions.push_back(static_cast<int32_t>(path.ids.size()));
      input.slots.push_back(next++);
      input.history.Add(1, path.slots);
    }
    std::vector<Candidate> candidates;
    Must(decoder->Step(input, 7, {}, candidates));
    for (size_t i = 0; i < candidates.size(); ++i) {
      const Ids& ids = paths[i / 7].ids;
      ASSERT_NEAR(candidates[i].log_probability,
                  TeacherForced(sources_[0], ids)
                      .values[ids.size() * 7 + candidates[i].id],
                  1e-4);
    }
    const std::vector<Path> parents = paths;
    for (Path& path : paths) {
      path = parents[random.Below(3)];
      path.ids.push_back(static_cast<TokenId>(4 + random.Below(3)));
    }
  }
}

TEST_P(DecodingTest, RescoringGivesTheScoreOfTheSearch) {
  const std::vector<Hypothesis> found = Search(sources_, 3, 9);
  for (size_t i = 0; i < sources_.size(); ++i) {
    EXPECT_NEAR(found[i].log_probability, LogProbability(sources_[i], found[i]),
                1e-4);
    EXPECT_THAT(found[i].ids, ::testing::Each(::testing::Ge(4)));
  }
}

TEST_P(DecodingTest, AWideBeamEqualsExhaustiveSearch) {
  constexpr int kLimit = 4;
  const std::vector<Hypothesis> found = Search(sources_, 128, kLimit);
  for (size_t s = 0; s < sources_.size(); ++s) {
    std::map<float, Ids> by_score;
    for (std::vector<Ids> open = {{4}, {5}, {6}}; !open.empty();) {
      Hypothesis hypothesis{.ids = open.back(),
                            .ended = open.back().size() < kLimit};
      open.pop_back();
      hypothesis.log_probability = LogProbability(sources_[s], hypothesis);
      by_score[hypothesis.score()] = hypothesis.ids;
      for (TokenId id = 4; id < 7 && hypothesis.ended; ++id) {
        open.emplace_back(hypothesis.ids).push_back(id);
      }
    }
    EXPECT_EQ(found[s].ids, by_score.rbegin()->second);
    EXPECT_NEAR(found[s].score(), by_score.rbegin()->first, 1e-4);
  }
}

TEST_P(DecodingTest, CompanyDoesNotChangeTheResult) {
  const bool exact = std::get<2>(GetParam()) == KernelChoice::kFastest;
  const std::vector<Hypothesis> together = Search(sources_, 4, 9);
  for (size_t i = 0; i < sources_.size(); ++i) {
    const Hypothesis alone = Search({sources_[i]}, 4, 9)[0];
    EXPECT_EQ(alone.ids, together[i].ids);
    EXPECT_NEAR(alone.log_probability, together[i].log_probability,
                exact ? 0 : 1e-4);
  }
}

INSTANTIATE_TEST_SUITE_P(
    All, DecodingTest,
    ::testing::Combine(
        ::testing::Values(NormPlacement::kPre, NormPlacement::kPost),
        ::testing::Bool(),
        ::testing::Values(KernelChoice::kFastest, KernelChoice::kPlainAten)));

}  // namespace
}  // namespace tokendrop
