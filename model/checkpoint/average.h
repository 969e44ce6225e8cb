#ifndef TOKENDROP_MODEL_CHECKPOINT_AVERAGE_H_
#define TOKENDROP_MODEL_CHECKPOINT_AVERAGE_H_

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "model/checkpoint/checkpoint.h"

namespace tokendrop {

// The mean of the weights in `folders`, which `load` reads one at a time. They
// must share their architecture and vocabulary. The rest is the last folder's,
// with the model hash of each under "averaged" in `training`.
absl::StatusOr<Checkpoint> AverageCheckpoints(
    absl::Span<const std::string> folders,
    absl::FunctionRef<absl::StatusOr<Checkpoint>(const std::string&)> load);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_CHECKPOINT_AVERAGE_H_
