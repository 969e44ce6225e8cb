#include "train/run/snapshot.h"

#include <algorithm>
#include <functional>
#include <map>
#include <ranges>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "base/json_fields.h"
#include "base/os/files.h"
#include "base/os/output_folder.h"
#include "model/checkpoint/model_hash.h"
#include "model/open.h"
#include "train/run/run_files.h"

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

absl::Status Snapshot::Save(const std::string& folder) const {
  if (adapter.empty()) return SaveCheckpoint(checkpoint, folder);
  TD_RETURN_IF_ERROR(MakeFolder(folder));
  // The config comes last, so that a folder which has one is whole.
  for (const auto& [name, bytes] : std::views::reverse(adapter))
    TD_RETURN_IF_ERROR(WriteFile(JoinPath(folder, name), bytes));
  return absl::OkStatus();
}

absl::Status Snapshot::KeepAsBest(const std::string& run) const {
  return SaveWhole(*this, run, kBestFolder);
}

absl::Status Snapshot::KeepAsRecent(const std::string& run, int count) const {
  const std::string parent = JoinPath(run, kRecentFolder);
  TD_RETURN_IF_ERROR(SaveWhole(*this, parent, NameOf(step)));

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
    if (number > step || count-- > 0) continue;
    TD_RETURN_IF_ERROR(Rename(folder, scratch));
    TD_RETURN_IF_ERROR(Erase(scratch));
  }
  return absl::OkStatus();
}

bool Snapshot::IsIn(const std::string& folder) const {
  if (!adapter.empty()) {
    return std::ranges::all_of(adapter, [&](const auto& file) {
      return ReadFile(JoinPath(folder, file.first)).value_or("") == file.second;
    });
  }
  // The step shows that the config, which is written last, is the weights' own.
  const absl::StatusOr<LazyCheckpoint> kept = OpenCheckpoint(folder);
  if (!kept.ok()) return false;
  const Json training = ParseJson(kept->info.training).value_or(Json());
  int64_t kept_step = 0;
  JsonFields(training).Read("steps", kept_step);
  return kept_step == step && HashOf(*kept).value_or("") == HashOf(checkpoint);
}

}  // namespace tokendrop
