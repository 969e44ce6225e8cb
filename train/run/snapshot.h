#ifndef TOKENDROP_TRAIN_RUN_SNAPSHOT_H_
#define TOKENDROP_TRAIN_RUN_SNAPSHOT_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "model/checkpoint/checkpoint.h"

namespace tokendrop {

// A run's result as of one step.
struct Snapshot {
  int64_t step = 0;
  Checkpoint checkpoint;  // With any adapter merged in.
  FolderFiles adapter;  // If not empty, it is saved in the checkpoint's place.

  // May go over an earlier step. The folder loads at every moment.
  absl::Status Save(const std::string& folder) const;

  // The copies that a run keeps in its folder beside its latest. A kill leaves
  // each of them whole or absent. One that is already there is left as it is,
  // with the settings that it was trained under.
  absl::Status KeepAsBest(const std::string& run) const;

  // Saves checkpoints/step-N, and deletes all earlier ones but the last `count`
  // - 1.
  absl::Status KeepAsRecent(const std::string& run, int count) const;

  bool IsIn(const std::string& folder) const;
};

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_RUN_SNAPSHOT_H_
