#include "train/run/kept_checkpoints.h"

#include <filesystem>
#include <functional>
#include <map>
#include <system_error>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "core/json_fields.h"
#include "core/os/files.h"
#include "core/status.h"
#include "model/checkpoint/model_hash.h"
#include "model/open.h"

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

// The step shows that the config, which is written last, is the weights' own.
bool Holds(const std::string& folder, const Checkpoint& checkpoint,
           int64_t step) {
  const absl::StatusOr<LazyCheckpoint> kept = OpenCheckpoint(folder);
  if (!kept.ok()) return false;
  const Json training = ParseJson(kept->info.training).value_or(Json());
  int64_t kept_step = 0;
  JsonFields(training).Read("steps", kept_step);
  return kept_step == step && HashOf(*kept).value_or("") == HashOf(checkpoint);
}

absl::Status SaveWhole(const Checkpoint& checkpoint, int64_t step,
                       const std::string& parent, const std::string& name) {
  const std::string scratch = JoinPath(parent, kScratchFolder);
  const std::string folder = JoinPath(parent, name);
  TD_RETURN_IF_ERROR(Erase(scratch));
  if (Holds(folder, checkpoint, step)) return absl::OkStatus();
  if (PathExists(folder)) return SaveCheckpoint(checkpoint, folder);
  TD_RETURN_IF_ERROR(SaveCheckpoint(checkpoint, scratch));
  return Rename(scratch, folder);
}

}  // namespace

absl::Status KeepAsBest(const Checkpoint& checkpoint, const std::string& run,
                        int64_t step) {
  return SaveWhole(checkpoint, step, run, kBestFolder);
}

absl::Status KeepAsRecent(const Checkpoint& checkpoint, const std::string& run,
                          int64_t step, int count) {
  const std::string parent = JoinPath(run, kRecentFolder);
  TD_RETURN_IF_ERROR(SaveWhole(checkpoint, step, parent, NameOf(step)));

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
    if (number > step || count-- > 0) continue;
    TD_RETURN_IF_ERROR(Rename(folder, scratch));
    TD_RETURN_IF_ERROR(Erase(scratch));
  }
  return absl::OkStatus();
}

}  // namespace tokendrop
