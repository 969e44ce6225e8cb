#include "train/harden/record.h"

#include "base/json_fields.h"
#include "base/os/files.h"

namespace tokendrop {
namespace {

template <typename Record, typename Visit>
void VisitFields(Record& record, Visit visit) {
  visit("job_sha256", record.job_hash);
  visit("seconds", record.seconds);
  visit("scoring_seconds", record.scoring_seconds);
  visit("labelled", record.labelled);
  visit("bleu_before", record.before);
  visit("bleu_after", record.after);
}

Json SummaryOf(const HardeningRecord& record) {
  Json json = {{"format_version", kHardeningFormatVersion}};
  VisitFields(record, [&](const char* key, auto& value) { json[key] = value; });
  json["verdict"] = record.verdict;
  return json;
}

}  // namespace

absl::Status SaveRecord(const HardeningRecord& record,
                        const std::string& path) {
  Json json = SummaryOf(record);
  json["published"] = record.published;
  json["held_out_targets"] = record.targets;
  return WriteFile(path, DumpJson(json, 2) + "\n");
}

absl::Status SaveSummary(const HardeningRecord& record,
                         const std::string& path) {
  return WriteFile(path, DumpJson(SummaryOf(record), 2) + "\n");
}

absl::StatusOr<HardeningRecord> LoadRecord(const std::string& path) {
  TD_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  TD_ASSIGN_OR_RETURN(const Json json, About(path, ParseJson(text)));
  TD_RETURN_IF_ERROR(
      About(path, CheckFormatVersion(json, kHardeningFormatVersion)));
  HardeningRecord record;
  JsonFields fields(json);
  VisitFields(record,
              [&](const char* key, auto& value) { fields.Read(key, value); });
  fields.Read("format_version", record.version);
  record.verdict = fields.ReadOr("verdict", record.verdict);
  record.published = fields.ReadOr("published", false);
  record.targets = fields.ReadOr("held_out_targets", record.targets);
  TD_RETURN_IF_ERROR(About(path, fields.status()));
  return record;
}

}  // namespace tokendrop
