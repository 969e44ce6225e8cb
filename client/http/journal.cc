#include "client/http/journal.h"

#include <utility>

#include "absl/strings/str_split.h"
#include "base/json_fields.h"
#include "base/os/files.h"

namespace tokendrop {
namespace {

constexpr int kJournalFormatVersion = 1;
constexpr std::string_view kCutOff = "length_limit";

}  // namespace

absl::StatusOr<std::unique_ptr<Journal>> Journal::Open(std::string path) {
  auto journal = std::make_unique<Journal>();
  journal->path_ = std::move(path);
  if (journal->path_.empty() || !PathExists(journal->path_)) return journal;
  TD_ASSIGN_OR_RETURN(const std::string text, ReadFile(journal->path_));
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    const absl::StatusOr<Json> entry = ParseJson(line);
    if (!entry.ok()) continue;  // A kill may have cut it short.
    TD_RETURN_IF_ERROR(About(
        journal->path_, CheckFormatVersion(*entry, kJournalFormatVersion)));
    std::string input;
    HttpAnswer output;
    JsonFields fields(*entry);
    fields.Read("input", input);
    fields.Read("output", output.text);
    output.was_cut_off =
        fields.ReadOr<std::string>("finish_reason", "") == kCutOff;
    if (fields.status().ok()) journal->earlier_[input] = output;
  }
  if (!text.ends_with('\n'))
    TD_RETURN_IF_ERROR(AppendToFile(journal->path_, "\n"));
  return journal;
}

std::optional<HttpAnswer> Journal::Find(const std::string& input) const {
  if (auto answer = FindEarlier(input)) return answer;
  const std::scoped_lock lock(mutex_);
  const auto found = added_.find(input);
  return found == added_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<HttpAnswer> Journal::FindEarlier(const std::string& input) const {
  const std::scoped_lock lock(mutex_);
  const auto found = earlier_.find(input);
  return found == earlier_.end() ? std::nullopt : std::optional(found->second);
}

absl::Status Journal::Clear(bool for_good) {
  const std::scoped_lock lock(mutex_);
  earlier_.clear();
  added_.clear();
  return for_good && !path_.empty() ? WriteFile(path_, "") : absl::OkStatus();
}

absl::Status Journal::Add(const std::string& input, const HttpAnswer& output) {
  if (path_.empty()) return absl::OkStatus();
  const std::scoped_lock lock(mutex_);
  added_[input] = output;
  Json entry = {{"format_version", kJournalFormatVersion},
                {"input", input},
                {"output", output.text}};
  if (output.was_cut_off) entry["finish_reason"] = kCutOff;
  return AppendToFile(path_, DumpJson(entry) + "\n");
}

}  // namespace tokendrop
