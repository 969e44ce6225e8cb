#ifndef TOKENDROP_TRAIN_KEPT_CHECKPOINTS_H_
#define TOKENDROP_TRAIN_KEPT_CHECKPOINTS_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "model/checkpoint.h"

// The checkpoints that a run keeps in its folder beside its latest. A kill
// leaves each of them whole or absent.
namespace tokendrop {

inline constexpr const char* kBestFolder = "best";
inline constexpr const char* kRecentFolder = "checkpoints";

absl::Status KeepAsBest(const Checkpoint& checkpoint, const std::string& run);

// Saves checkpoints/step-`step`, and deletes all others but the `count` - 1
// before it.
absl::Status KeepAsRecent(const Checkpoint& checkpoint, const std::string& run,
                          int64_t step, int count);

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_KEPT_CHECKPOINTS_H_
