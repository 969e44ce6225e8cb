#ifndef TOKENDROP_MODEL_SEARCH_BEAM_H_
#define TOKENDROP_MODEL_SEARCH_BEAM_H_

#include <functional>
#include <vector>

#include "absl/types/span.h"
#include "api/options.h"
#include "model/search/phrases.h"
#include "model/transformer/step_decoder.h"
#include "model/vocabulary/tokenizer.h"

namespace tokendrop {

struct Hypothesis {
  std::vector<TokenId> ids;  // Without the end token.
  float score = 0;           // What search ranks by.
  bool ended = false;        // By the end token, and not by the length limit.

  // The log-probability of each of `ids`, if they were forced.
  std::vector<float> forced_scores;

  // Pieces scored, the end token included.
  int length() const { return static_cast<int>(ids.size()) + (ended ? 1 : 0); }
};

struct BeamOptions {
  // Its `max_length` is a number of pieces here, and never 0. Its margin is not
  // used with `phrases`, which may be very unlikely.
  SearchOptions search;

  // If not negative, the first piece is this one, at no cost. It counts towards
  // `max_length` and the score's length, but is not among a hypothesis's ids.
  TokenId first = -1;

  // A hypothesis may end only once it holds these, or at `max_length`.
  Phrases phrases;

  // For each phrase: whether it may not be written again, and whether it must
  // wait for those before it that are `in_order` too.
  PhraseSet only_once;
  PhraseSet in_order;

  // A phrase does not count if such a piece follows it. May be empty.
  std::function<bool(TokenId)> continues_word;

  // No hypothesis holds any of these, unless it is written as part of a phrase.
  Phrases barred;

  // If not empty, the one hypothesis is made to be this, after any `first`.
  std::vector<TokenId> forced;
};

// What search must know of the target vocabulary.
struct SearchTokens {
  SpecialIds special;
  TokenId start = kZeroVector;
};

// Hands out the slots of one decoder, the most recently used first.
class SlotPool {
 public:
  Slot Take();
  void Release(Slot slot) { free_.push_back(slot); }

  int in_use() const { return made_ - static_cast<int>(free_.size()); }

 private:
  std::vector<Slot> free_;
  Slot made_ = 0;
};

// Beam search for one sentence, as fairseq and CTranslate2 do it: each step
// takes the best 2k extensions, finishes those among the first k that end, and
// keeps the best k of the rest. It stops at k finished hypotheses. Only the
// constructor allocates.
//
// With phrases to hold, hypotheses compete only with those that have written as
// much of them (Post and Vilar, 2018; Hu et al., 2019).
class Beam {
 public:
  Beam(const BeamOptions& options, const SearchTokens& tokens);

  // How many hypotheses go on; 0 when the search is over.
  int live() const { return live_count_; }

  int candidates_needed() const { return 2 * options_.search.beam; }

  // Adds a row for each live hypothesis, with a slot from `pool`.
  void AppendRows(SlotPool& pool, StepInput& input);

  // Takes `stride` candidates for each row that AppendRows added, and releases
  // the slots that no live hypothesis looks at any more.
  void Advance(absl::Span<const Candidate> candidates, int stride,
               SlotPool& pool);

  // Releases all slots and paths, and gives the best finished hypotheses, best
  // first. There are none if the model gave every piece probability 0 or NaN.
  std::vector<Hypothesis> End(SlotPool& pool);

 private:
  struct Path {
    std::vector<TokenId> ids;
    std::vector<Slot> slots;
    float log_probability = 0;
    bool has_text = false;
    bool continued = false;  // By a path of the next step.
    PhraseProgress progress;
  };
  struct Extension {
    float log_probability;
    int row;
    TokenId id;
    PhraseProgress progress;
    int place = 0;  // Among those with equal progress.
  };

  TokenId Wanted(const Path& path) const;
  void AppendBans(const Path& path, Sequences& banned) const;
  void RankExtensions(absl::Span<const Candidate> candidates, int stride);
  void AddExtensions(int row, absl::Span<const Candidate> candidates);
  void InterleaveByProgress();
  void DropStragglers();
  void Finish(const Extension& extension);
  void ReleaseDeadEnds(SlotPool& pool);

  BeamOptions options_;
  SearchTokens tokens_;
  int length_ = 0;
  int finished_ = 0;
  int live_count_ = 1;
  float likeliest_finished_ = kNever;  // A log-probability.
  std::vector<Hypothesis> best_;  // The first `finished_` are filled, in order.
  std::vector<Path> live_;
  std::vector<Path> next_;
  std::vector<Extension> extensions_;
  std::vector<float> forced_scores_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_SEARCH_BEAM_H_
