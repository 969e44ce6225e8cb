#include "model/huggingface/folder_files.h"

#include "base/os/files.h"
#include "base/status.h"
#include "model/checkpoint/checkpoint.h"

namespace tokendrop {

absl::Status WriteNewFiles(const FolderFiles& files,
                           const std::string& folder) {
  for (const auto& [name, bytes] : files) {
    if (!PathExists(JoinPath(folder, name))) continue;
    return Invalid(folder, " already holds ", name,
                   "; use another `output`, so that nothing is lost");
  }
  TD_RETURN_IF_ERROR(MakeFolder(folder));
  for (const auto& [name, bytes] : files) {
    if (name != kConfigFile)
      TD_RETURN_IF_ERROR(WriteFile(JoinPath(folder, name), bytes));
  }
  return WriteFile(JoinPath(folder, kConfigFile), files.at(kConfigFile));
}

}  // namespace tokendrop
