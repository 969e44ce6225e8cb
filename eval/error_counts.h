#ifndef TOKENDROP_EVAL_ERROR_COUNTS_H_
#define TOKENDROP_EVAL_ERROR_COUNTS_H_

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "eval/counts.h"
#include "eval/eval_options.h"

namespace tokendrop {

// The kinds of Fault, and then "any".
inline constexpr size_t kErrorKinds = kFaults + 1;
std::string ErrorName(size_t kind);

// For each kind and each sentence, the share of its variants with that fault.
using ErrorShares = std::array<std::vector<double>, kErrorKinds>;

// From this share of collapsed outputs on, CONSIS misleads.
inline constexpr double kCollapsedShare = 0.05;

// Whether the faults of all `sentences` were counted.
bool HasFaults(absl::Span<const SentenceCounts> sentences);

// An output has collapsed if, in one noisy test set, it is that of five
// different sources, or of most sources. Adds the first such to `examples`.
ErrorShares ErrorsInCell(absl::Span<const SentenceCounts> sentences,
                         const EvalOptions& options, size_t cell,
                         std::vector<FaultExample>& examples);

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_ERROR_COUNTS_H_
