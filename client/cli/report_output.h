#ifndef TOKENDROP_CLIENT_CLI_REPORT_OUTPUT_H_
#define TOKENDROP_CLIENT_CLI_REPORT_OUTPUT_H_

#include <cstdint>
#include <optional>
#include <string>

#include "base/os/files.h"
#include "eval/evaluation.h"
#include "eval/report.h"
#include "flags/command_line.h"

// What `eval` and `merge` share: the formats of reports, and the gates.
namespace tokendrop {

enum class ReportFormat : uint8_t {
  kTable,
  kJson,
  kMarkdown,
  kCsv,
  kHtml,
  kLatex
};

struct ReportFlags {
  std::optional<ReportFormat> format;  // Empty goes by the output's extension.
  std::string output = "-";
};

// Without `has_noise`, only the gates that compare clean text.
void AddGateFlags(CLI::App& app, Gates& gates, std::string& baseline,
                  bool has_noise);

void AddReportFlags(CLI::App& app, ReportFlags& flags);

// Warns if neither --format nor the extension of --output chooses a format.
void WarnOfUnknownExtension(const ReportFlags& flags, const Shard& shard);

// Writes the report, and only then concludes, so that a failed gate leaves its
// evidence.
absl::Status Publish(const Report& report, const ReportFlags& flags,
                     OutputFile& output);

// Prints the warnings and the checks that were not met. Any verdict but a pass
// gives GateNotMet.
absl::Status Conclude(const Report& report);

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_CLI_REPORT_OUTPUT_H_
