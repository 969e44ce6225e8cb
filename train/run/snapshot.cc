#include "train/run/snapshot.h"

#include <algorithm>
#include <ranges>

#include "base/json_fields.h"
#include "base/os/files.h"
#include "model/checkpoint/model_hash.h"
#include "model/open.h"

namespace tokendrop {

absl::Status Snapshot::Save(const std::string& folder) const {
  if (adapter.empty()) return SaveCheckpoint(checkpoint, folder);
  TD_RETURN_IF_ERROR(MakeFolder(folder));
  // The config comes last, so that a folder which has one is whole.
  for (const auto& [name, bytes] : std::views::reverse(adapter))
    TD_RETURN_IF_ERROR(WriteFile(JoinPath(folder, name), bytes));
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
