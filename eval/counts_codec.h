#ifndef TOKENDROP_EVAL_COUNTS_CODEC_H_
#define TOKENDROP_EVAL_COUNTS_CODEC_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "eval/counts.h"
#include "eval/eval_options.h"

// Counts as bytes: in the NoisyEval stream, in JSON reports and in --state
// folders. docs/formats.md gives the layout.
namespace tokendrop {

std::string EncodeCounts(const Counts& counts);

// Refuses bytes that are damaged, or that do not fit `options`.
absl::StatusOr<Counts> DecodeCounts(std::string_view bytes,
                                    const EvalOptions& options);

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_COUNTS_CODEC_H_
