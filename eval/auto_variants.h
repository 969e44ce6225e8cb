#ifndef TOKENDROP_EVAL_AUTO_VARIANTS_H_
#define TOKENDROP_EVAL_AUTO_VARIANTS_H_

#include <functional>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "eval/robustness.h"

namespace tokendrop {

// CountChunk for some system.
using Counter =
    std::function<absl::StatusOr<Counts>(const Chunk&, const EvalOptions&)>;

// What VariantsNeeded measures to find out: a few variants of some sentences.
struct Trial {
  Chunk examples;  // Empty if there is nothing to choose.
  EvalOptions options;
};

Trial TrialFor(absl::Span<const Example> examples, const EvalOptions& options);

// The fewest variants after which the rest of `options.variants` would move no
// cell's BLEU by 0.1 on average. Without references it is BLEU
// against the clean outputs.
absl::StatusOr<int> VariantsNeeded(absl::Span<const Example> examples,
                                   const EvalOptions& options,
                                   const Counter& count);

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_AUTO_VARIANTS_H_
