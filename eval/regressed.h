#ifndef TOKENDROP_EVAL_REGRESSED_H_
#define TOKENDROP_EVAL_REGRESSED_H_

#include <optional>
#include <string>
#include <vector>

#include "eval/counts.h"
#include "eval/eval_options.h"

namespace tokendrop {

// A sentence that a system translates worse than the baseline does. `loss` is
// the mean loss of sentence chrF over all cells and variants. `column` is the
// first variant of the cell in which that variant loses most.
//
// Counts hold no texts, so those are empty for a system that was not run.
struct RegressedSentence : FragileSentence {
  std::optional<std::string> baseline_output;  // For `noisy.input`.
  std::string reference;
};

// The `options.fragile_sentences` that lose most, without their texts. Both
// must have the same sentences in the same order, counted against references.
std::vector<RegressedSentence> FindRegressed(const Counts& system,
                                             const Counts& baseline,
                                             const EvalOptions& options);

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_REGRESSED_H_
