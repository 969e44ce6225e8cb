#ifndef TOKENDROP_CLIENT_CLI_REPORT_OUTPUT_H_
#define TOKENDROP_CLIENT_CLI_REPORT_OUTPUT_H_

#include <cstdint>
#include <optional>
#include <string>

#include "base/os/files.h"
#include "eval/evaluation.h"
#include "eval/gates.h"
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
  Gates gates;
};

void AddRegressionFlags(CLI::App& app, Gates& gates);
void AddReportFlags(CLI::App& app, ReportFlags& flags);

// Warns if neither --format nor the extension of --output chooses a format.
void WarnOfUnknownExtension(const ReportFlags& flags, const Setup& setup);

// Writes the report, and only then judges it, so that a failed gate
// leaves its evidence.
absl::Status Publish(const Report& report, const ReportFlags& flags,
                     OutputFile& output);

// Prints the warnings and the failures. A failure gives GateNotMet.
absl::Status Conclude(const Report& report, const Verdict& verdict);

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_CLI_REPORT_OUTPUT_H_
