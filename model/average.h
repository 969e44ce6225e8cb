#ifndef TOKENDROP_MODEL_AVERAGE_H_
#define TOKENDROP_MODEL_AVERAGE_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "model/checkpoint.h"

namespace tokendrop {

// The mean of the weights in `folders`, which are read one at a time and must
// share their architecture and vocabulary. The rest is the last folder's, with
// the model hash of each under "averaged" in `training`.
absl::StatusOr<Checkpoint> AverageCheckpoints(
    absl::Span<const std::string> folders);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_AVERAGE_H_
