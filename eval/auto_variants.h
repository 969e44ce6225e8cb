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

// The fewest variants, up to `options.variants`, that give the BLEU of every
// cell a standard error under 0.1. Without references it is BLEU against the
// clean outputs. It measures a few variants of some of the sentences to find
// out.
absl::StatusOr<int> VariantsNeeded(absl::Span<const Example> examples,
                                   const EvalOptions& options,
                                   const Counter& count);

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_AUTO_VARIANTS_H_
