#ifndef TOKENDROP_MODEL_BEAM_H_
#define TOKENDROP_MODEL_BEAM_H_

#include <vector>

#include "absl/types/span.h"
#include "model/step_decoder.h"
#include "model/tokenizer.h"

namespace tokendrop {

struct Hypothesis {
  std::vector<TokenId> ids;  // Without the end token.
  float log_probability = 0;
  bool ended = false;  // By the end token, and not by the length limit.

  // Pieces scored, the end token included.
  int length() const { return static_cast<int>(ids.size()) + (ended ? 1 : 0); }

  // What search ranks by.
  float score() const { return log_probability / static_cast<float>(length()); }
};

// Beam search for one sentence, as fairseq and CTranslate2 do it: each step
// takes the best 2k extensions, finishes those among the first k that end, and
// keeps the best k of the rest. It stops at k finished hypotheses.
class Beam {
 public:
  Beam(int width, int max_length, const SpecialIds& special);

  // How many hypotheses go on; 0 when the search is over.
  int live() const { return static_cast<int>(live_.size()); }

  int candidates_needed() const { return 2 * width_; }

  // Adds a row for each live hypothesis, which gets one of `slots`.
  void AppendRows(absl::Span<const Slot> slots, StepInput& input);

  // Takes `stride` candidates for each row that AppendRows added.
  void Advance(absl::Span<const Candidate> candidates, int stride);

  // The best finished hypothesis. It has no pieces only if the model gave every
  // piece probability 0 or NaN.
  const Hypothesis& best() const { return best_; }

 private:
  struct Path {
    std::vector<TokenId> ids;
    std::vector<Slot> slots;
    float log_probability = 0;
    bool has_text = false;
  };
  struct Extension {
    float log_probability;
    int row;
    TokenId id;
  };

  void RankExtensions(absl::Span<const Candidate> candidates, int stride);
  void Finish(const Extension& extension);

  int width_;
  int max_length_;
  SpecialIds special_;
  int length_ = 0;
  int finished_ = 0;
  Hypothesis best_;
  std::vector<Path> live_{1};
  std::vector<Path> next_;  // Kept between steps for its memory.
  std::vector<Extension> extensions_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_BEAM_H_
