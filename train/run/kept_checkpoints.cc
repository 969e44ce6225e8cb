#include "train/run/kept_checkpoints.h"

#include <filesystem>
#include <functional>
#include <map>
#include <system_error>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "core/os/files.h"
#include "core/status.h"

namespace tokendrop {
namespace {

namespace fs = std::filesystem;

// A folder is built and taken apart under this name, and only renamed into and
// out of sight.
constexpr const char* kScratchFolder = ".partial";

std::string NameOf(int64_t step) { return absl::StrFormat("step-%09d", step); }

absl::Status Failure(std::string_view action, const std::string& path,
                     std::error_code error) {
  if (!error) return absl::OkStatus();
  return absl::InternalError(
      absl::StrCat("cannot ", action, " ", path, ": ", error.message()));
}

absl::Status Erase(const std::string& path) {
  std::error_code error;
  fs::remove_all(path, error);
  return Failure("delete", path, error);
}

absl::Status Rename(const std::string& from, const std::string& to) {
  std::error_code error;
  fs::rename(from, to, error);
  return Failure("rename", from, error);
}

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
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(parent, error)) {
    const std::string name = entry.path().filename();
    int64_t number = 0;
    if (absl::SimpleAtoi(absl::StripPrefix(name, "step-"), &number) &&
        name == NameOf(number)) {
      saved[number] = entry.path();
    }
  }
  TD_RETURN_IF_ERROR(Failure("list", parent, error));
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
