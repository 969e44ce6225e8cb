#ifndef TOKENDROP_TRAIN_RUN_KEPT_CHECKPOINTS_H_
#define TOKENDROP_TRAIN_RUN_KEPT_CHECKPOINTS_H_

#include <string>

#include "absl/status/status.h"
#include "train/run/snapshot.h"

// The checkpoints that a run keeps in its folder beside its latest. A kill
// leaves each of them whole or absent. One that is already there is left as it
// is, with the settings that it was trained under.
namespace tokendrop {

inline constexpr const char* kBestFolder = "best";
inline constexpr const char* kRecentFolder = "checkpoints";

// A folder is built and taken apart under this name, and only renamed into and
// out of sight.
inline constexpr const char* kScratchFolder = ".partial";

absl::Status KeepAsBest(const Snapshot& snapshot, const std::string& run);

// Saves checkpoints/step-N, and deletes all earlier ones but the last `count`
// - 1.
absl::Status KeepAsRecent(const Snapshot& snapshot, const std::string& run,
                          int count);

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_RUN_KEPT_CHECKPOINTS_H_
