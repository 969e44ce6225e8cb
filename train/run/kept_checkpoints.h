#ifndef TOKENDROP_TRAIN_RUN_KEPT_CHECKPOINTS_H_
#define TOKENDROP_TRAIN_RUN_KEPT_CHECKPOINTS_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "model/checkpoint/checkpoint.h"

// The checkpoints that a run keeps in its folder beside its latest. A kill
// leaves each of them whole or absent. One that is already there is left as it
// is, with the settings that it was trained under.
namespace tokendrop {

inline constexpr const char* kBestFolder = "best";
inline constexpr const char* kRecentFolder = "checkpoints";

absl::Status KeepAsBest(const Checkpoint& checkpoint, const std::string& run,
                        int64_t step);

// Saves checkpoints/step-`step`, and deletes all earlier ones but the
// last `count` - 1.
absl::Status KeepAsRecent(const Checkpoint& checkpoint, const std::string& run,
                          int64_t step, int count);

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_RUN_KEPT_CHECKPOINTS_H_
