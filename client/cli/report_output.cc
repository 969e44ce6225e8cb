#include "client/cli/report_output.h"

#include <array>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "eval/render/report_html.h"
#include "eval/render/report_json.h"
#include "eval/render/report_text.h"
#include "flags/console/progress.h"
#include "flags/read_flags.h"

namespace tokendrop {
namespace {

constexpr const char* kGatesGroup = "Gates (exit code 3)";

constexpr EnumNames<ReportFormat, 6> kFormatNames{
    "format", {"table", "json", "markdown", "csv", "html", "latex"}};

// In the same order.
constexpr std::array kRenderers = {ToTerminalText, ToJsonText, ToMarkdown,
                                   ToCsv,          ToHtml,     ToLatex};

// In lower case, with its dot.
std::string ExtensionOf(const std::string& path) {
  return absl::AsciiStrToLower(
      std::filesystem::path(path).extension().string());
}

std::optional<ReportFormat> FormatNamedBy(const std::string& extension) {
  if (extension == ".md") return ReportFormat::kMarkdown;
  if (extension == ".tex") return ReportFormat::kLatex;
  if (extension == ".htm") return ReportFormat::kHtml;
  const auto format = kFormatNames.Parse(absl::StripPrefix(extension, "."));
  return format.ok() ? std::optional(*format) : std::nullopt;
}

ReportFormat FormatOf(const ReportFlags& flags, const Setup& setup) {
  // Only JSON can be merged.
  const ReportFormat usual =
      setup.shard.count > 1 ? ReportFormat::kJson : ReportFormat::kTable;
  return flags.format.value_or(
      FormatNamedBy(ExtensionOf(flags.output)).value_or(usual));
}

}  // namespace

void AddRegressionFlags(CLI::App& app, Gates& gates) {
  app.add_option("--max-regression", gates.max_regression,
                 "The most BLEU lost against the first system")
      ->group(kGatesGroup);
  app.add_option("--max-metric-regression", gates.max_metric_regression,
                 "The same for --metric-command")
      ->group(kGatesGroup);
}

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
           app.add_option("--min-consistency", gates.min_consistency,
                          "The least CONSIS in any cell"),
           app.add_option(
               "--max-errors", gates.max_errors,
               "The largest share of outputs with an error, from 0 to 1"),
       }) {
    flag->group(kGatesGroup);
  }
  AddRegressionFlags(app, gates);
}

void WarnOfUnknownExtension(const ReportFlags& flags, const Setup& setup) {
  const std::string extension = ExtensionOf(flags.output);
  const ReportFormat format = FormatOf(flags, setup);
  const bool plain = extension == ".txt" || extension == ".log";
  if (flags.format || extension.empty() || FormatNamedBy(extension) ||
      (plain && format == ReportFormat::kTable)) {
    return;
  }
  Warn(absl::StrCat("no format has the extension ", extension, ", so ",
                    flags.output, " gets --format ", kFormatNames.Name(format),
                    "; the formats are ",
                    absl::StrJoin(kFormatNames.names, ", ")));
}

absl::Status Publish(const Report& report, const ReportFlags& flags,
                     OutputFile& output) {
  const auto format = static_cast<size_t>(FormatOf(flags, report.setup));
  TD_RETURN_IF_ERROR(output.Write(kRenderers[format](report)));
  TD_RETURN_IF_ERROR(output.Commit());
  return Conclude(report, Judge(flags.gates, report));
}

absl::Status Conclude(const Report& report, const Verdict& verdict) {
  for (const std::string& warning : report.warnings) Warn(warning);
  for (const std::string& warning : verdict.warnings) Warn(warning);
  for (const std::string& failure : verdict.failures)
    Note("failed: " + failure);
  if (verdict.failures.empty()) return absl::OkStatus();
  return GateNotMet(absl::StrCat("gates not met: ", verdict.failures.size()));
}

}  // namespace tokendrop
