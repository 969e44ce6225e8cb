#include "client/cli/report_output.h"

#include <utility>

#include "core/cli/read_flags.h"
#include "core/input/byte_source.h"
#include "core/os/progress.h"
#include "eval/render/report_html.h"
#include "eval/render/report_json.h"
#include "eval/render/report_text.h"

namespace tokendrop {
namespace {

constexpr EnumNames<ReportFormat, 5> kFormatNames{
    "format", {"table", "json", "markdown", "csv", "html"}};

ReportFormat FormatOf(const ReportFlags& flags, const Setup& setup) {
  if (flags.format) return *flags.format;
  const std::string extension =
      flags.output.substr(flags.output.rfind('.') + 1);
  // Only JSON can be merged.
  const ReportFormat usual =
      setup.shard.count > 1 ? ReportFormat::kJson : ReportFormat::kTable;
  return kFormatNames.Parse(extension == "md" ? "markdown" : extension)
      .value_or(usual);
}

std::string Render(const Report& report, ReportFormat format) {
  switch (format) {
    case ReportFormat::kJson:
      return ToJsonText(report);
    case ReportFormat::kMarkdown:
      return ToMarkdown(report);
    case ReportFormat::kCsv:
      return ToCsv(report);
    case ReportFormat::kHtml:
      return ToHtml(report);
    case ReportFormat::kTable:
      break;
  }
  return ToTerminalText(report);
}

}  // namespace

void AddReportFlags(CLI::App& app, ReportFlags& flags) {
  AddEnumFlag(app, "--format", flags.format, kFormatNames,
              "Default: by the extension of --output, else table");
  AddFileFlag(app, "--output", flags.output, "Default standard output");
  Gates& gates = flags.gates;
  for (CLI::Option* flag : {
           app.add_option("--min-bleu", gates.min_bleu,
                          "The least BLEU in any cell"),
           app.add_option("--min-robust", gates.min_robust,
                          "The least ratio of noisy to clean BLEU"),
           app.add_option("--max-regression", gates.max_regression,
                          "The most BLEU lost against the first system"),
       }) {
    flag->group("Gates (exit code 3)");
  }
}

absl::StatusOr<Evaluation> LoadReport(const std::string& path) {
  TD_ASSIGN_OR_RETURN(const auto source, OpenText(path, ""));
  std::string text;
  for (bool more = true; more;) {
    TD_ASSIGN_OR_RETURN(more, source->Read(text));
  }
  return About(path + " is no usable report of --format json",
               ParseReport(text));
}

absl::Status Publish(Evaluation evaluation, const ReportFlags& flags,
                     OutputFile& output) {
  const Report report = MakeReport(std::move(evaluation));
  TD_RETURN_IF_ERROR(
      output.Write(Render(report, FormatOf(flags, report.setup))));
  TD_RETURN_IF_ERROR(output.Commit());
  const Verdict verdict = Judge(flags.gates, report);
  for (const std::string& warning : report.warnings) Warn(warning);
  for (const std::string& warning : verdict.warnings) Warn(warning);
  for (const std::string& failure : verdict.failures)
    Note("failed: " + failure);
  if (verdict.failures.empty()) return absl::OkStatus();
  return GateNotMet(absl::StrCat("gates not met: ", verdict.failures.size()));
}

}  // namespace tokendrop
