#ifndef TOKENDROP_MODEL_OPEN_H_
#define TOKENDROP_MODEL_OPEN_H_

#include <string>

#include "absl/status/statusor.h"
#include "model/checkpoint/checkpoint.h"

namespace tokendrop {

// Each takes one of our checkpoints or a Hugging Face folder, and checks all
// that it reads. An error names the file and the cause. `adapter` is a PEFT
// LoRA folder to merge in, or empty.
//
// LoadCheckpoint leaves the model with only the adapter's direction, if that is
// recorded. OpenCheckpoint leaves it to its caller.
absl::StatusOr<LazyCheckpoint> OpenCheckpoint(const std::string& folder,
                                              const std::string& adapter = "");
absl::StatusOr<Checkpoint> LoadCheckpoint(const std::string& folder,
                                          const std::string& adapter = "");

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_OPEN_H_
