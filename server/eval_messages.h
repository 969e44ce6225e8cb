#ifndef TOKENDROP_SERVER_EVAL_MESSAGES_H_
#define TOKENDROP_SERVER_EVAL_MESSAGES_H_

#include <vector>

#include "absl/status/statusor.h"
#include "eval/eval_options.h"
#include "eval/report.h"
#include "tokendrop/v1/translation.pb.h"

// The server's end of NoisyEval. client/connection.cc has the other.
namespace tokendrop {

// They pass CheckExamples.
absl::StatusOr<std::vector<Example>> ExamplesOf(
    const v1::NoisyEvalRequest& request);

// An option that is not set gets its default. `has_twins` says whether the
// examples have noisy sources. The result is valid.
absl::StatusOr<EvalOptions> FromProto(const v1::NoisyEvalOptions& message,
                                      bool has_twins);

Gates GatesOf(const v1::NoisyEvalOptions& message);

v1::Report ToProto(const Report& report);

}  // namespace tokendrop

#endif  // TOKENDROP_SERVER_EVAL_MESSAGES_H_
