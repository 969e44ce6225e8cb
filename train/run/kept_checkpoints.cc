#include "train/run/kept_checkpoints.h"

#include <functional>
#include <map>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "base/os/files.h"
#include "base/os/output_folder.h"
#include "base/status.h"

namespace tokendrop {
namespace {

std::string NameOf(int64_t step) { return absl::StrFormat("step-%09d", step); }

absl::Status SaveWhole(const Snapshot& snapshot, const std::string& parent,
                       const std::string& name) {
  const std::string scratch = JoinPath(parent, kScratchFolder);
  const std::string folder = JoinPath(parent, name);
  TD_RETURN_IF_ERROR(Erase(scratch));
  if (snapshot.IsIn(folder)) return absl::OkStatus();
  if (PathExists(folder)) return snapshot.Save(folder);
  TD_RETURN_IF_ERROR(snapshot.Save(scratch));
  return Rename(scratch, folder);
}

}  // namespace

absl::Status KeepAsBest(const Snapshot& snapshot, const std::string& run) {
  return SaveWhole(snapshot, run, kBestFolder);
}

absl::Status KeepAsRecent(const Snapshot& snapshot, const std::string& run,
                          int count) {
  const std::string parent = JoinPath(run, kRecentFolder);
  TD_RETURN_IF_ERROR(SaveWhole(snapshot, parent, NameOf(snapshot.step)));

  std::map<int64_t, std::string, std::greater<>> saved;
  for (const std::string& name : NamesIn(parent)) {
    int64_t number = 0;
    if (absl::SimpleAtoi(absl::StripPrefix(name, "step-"), &number) &&
        name == NameOf(number)) {
      saved[number] = JoinPath(parent, name);
    }
  }
  const std::string scratch = JoinPath(parent, kScratchFolder);
  for (const auto& [number, folder] : saved) {
    // A later step is not this state's, which someone has put back.
    if (number > snapshot.step || count-- > 0) continue;
    TD_RETURN_IF_ERROR(Rename(folder, scratch));
    TD_RETURN_IF_ERROR(Erase(scratch));
  }
  return absl::OkStatus();
}

}  // namespace tokendrop
