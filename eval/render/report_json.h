#ifndef TOKENDROP_EVAL_RENDER_REPORT_JSON_H_
#define TOKENDROP_EVAL_RENDER_REPORT_JSON_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "base/json_fields.h"
#include "eval/evaluation.h"
#include "eval/report.h"

namespace tokendrop {

inline constexpr int kReportFormatVersion = 2;

// Null with no gate.
Json VerdictJson(const Report& report);

// The scores at full precision, and the counts that they came from.
std::string ToJsonText(const Report& report);

// Reads the counts back, for merging and comparing.
absl::StatusOr<Evaluation> ParseReport(std::string_view text);
absl::StatusOr<Evaluation> LoadReport(const std::string& path);

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_RENDER_REPORT_JSON_H_
