#ifndef TOKENDROP_TRAIN_RUN_SNAPSHOT_H_
#define TOKENDROP_TRAIN_RUN_SNAPSHOT_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "model/checkpoint/checkpoint.h"
#include "model/huggingface/folder_files.h"

namespace tokendrop {

// A run's result as of one step.
struct Snapshot {
  int64_t step = 0;
  Checkpoint checkpoint;  // With any adapter merged in.
  FolderFiles adapter;  // If not empty, it is saved in the checkpoint's place.

  // May go over an earlier step. The folder loads at every moment.
  absl::Status Save(const std::string& folder) const;

  bool IsIn(const std::string& folder) const;
};

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_RUN_SNAPSHOT_H_
