#ifndef TOKENDROP_TRAIN_HARDEN_FOLDERS_H_
#define TOKENDROP_TRAIN_HARDEN_FOLDERS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/os/files.h"
#include "train/harden/record.h"

namespace tokendrop {

// Shell patterns for all that a hardening writes, in either folder.
std::vector<std::string> HardeningFiles();

// A hardening runs in a work folder, which holds its text. Only the finished
// adapter and its scores go into the output, which people pass on.
class HardeningFolders {
 public:
  // An empty `work` is a folder beside the output. A finished run then starts
  // anew once its output has been taken away, as it would if all lay in one
  // folder.
  HardeningFolders(std::string output, const std::string& work);

  const std::string& work() const { return work_; }
  std::string record_path() const { return JoinPath(work_, kHardeningFile); }

  // Refuses folders that hold another job, or a user's file with a name of
  // ours. Makes the work folder, and moves into it the work files of an output
  // of version 1. The result locks the work folder.
  absl::StatusOr<Descriptor> Open(const std::string& job_hash) const;

  // Puts the work folder's latest result into the output, whole or not at all.
  absl::Status Publish(HardeningRecord record) const;

 private:
  absl::Status MoveWorkFilesOut(const HardeningRecord& record) const;
  absl::Status SetFinishedRunAside() const;

  std::string output_;
  std::string work_;
  bool work_follows_output_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_HARDEN_FOLDERS_H_
