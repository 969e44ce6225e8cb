#ifndef TOKENDROP_BASE_OS_OUTPUT_FOLDER_H_
#define TOKENDROP_BASE_OS_OUTPUT_FOLDER_H_

#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "base/os/files.h"

namespace tokendrop {

// Files that appear in a folder together, at Commit, or not at all. Until then
// they lie in a hidden draft. An error removes the draft, and after a kill the
// next writer of the folder does.
//
// A new folder appears by one renaming. One that exists may hold other files or
// be a mount point, so the files are moved into it, the configs last. If a kill
// falls between those moves, the next writer completes them.
class OutputFolder {
 public:
  // Fails if another process is writing the folder.
  static absl::StatusOr<OutputFolder> Create(const std::string& path);

  OutputFolder(OutputFolder&& other) noexcept;
  ~OutputFolder();

  // The folder to write into.
  const std::string& draft() const { return draft_; }

  // Refuses to replace a file.
  absl::Status Commit();
  absl::Status CommitReplacing();

 private:
  OutputFolder(Descriptor lock, std::string path, std::string draft)
      : lock_(std::move(lock)),
        path_(std::move(path)),
        draft_(std::move(draft)) {}

  Descriptor lock_;
  std::string path_;
  std::string draft_;  // Empty once committed.
};

// Absolute, without links or a last slash. The folder need not be there.
std::string FullPath(const std::string& folder);

// Refuses a `folder` that holds any of `names`.
absl::Status CheckHoldsNone(const std::string& folder,
                            const std::vector<std::string>& names);

// The names in a folder that match one of the shell's `patterns`, sorted. None
// if it cannot be read.
std::vector<std::string> NamesIn(const std::string& folder,
                                 const std::vector<std::string>& patterns = {
                                     "*"});

// Each takes a file, or a folder with all in it. Erase needs none to be there.
absl::Status Erase(const std::string& path);
absl::Status Rename(const std::string& from, const std::string& to);
absl::Status Copy(const std::string& from, const std::string& to);

}  // namespace tokendrop

#endif  // TOKENDROP_BASE_OS_OUTPUT_FOLDER_H_
