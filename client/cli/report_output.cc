#include "client/cli/report_output.h"

#include <array>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "eval/render/opening.h"
#include "eval/render/report_html.h"
#include "eval/render/report_json.h"
#include "eval/render/report_text.h"
#include "flags/console/progress.h"
#include "flags/read_flags.h"

namespace tokendrop {
namespace {

constexpr const char* kGatesGroup =
    "Gates (exit code 3 if one fails or cannot tell)";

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

ReportFormat FormatOf(const ReportFlags& flags, const Shard& shard) {
  // Only JSON can be merged.
  const ReportFormat usual =
      shard.count > 1 ? ReportFormat::kJson : ReportFormat::kTable;
  return flags.format.value_or(
      FormatNamedBy(ExtensionOf(flags.output)).value_or(usual));
}

}  // namespace

void AddGateFlags(CLI::App& app, Gates& gates, std::string& baseline,
                  bool has_noise) {
  RefuseEmpty(
      app.add_option("--baseline", baseline,
                     has_noise
                         ? "The system that the others are compared with; by "
                           "default the first --report, else the first system"
                         : "The hypothesis that the others are compared with; "
                           "by default the first"))
      ->type_name("LABEL")
      ->group(kGatesGroup);
  Gates::ForEachField([&](auto gate, const Field& field) {
    if (has_noise || gate == &Gates::max_regression ||
        gate == &Gates::max_metric_regression) {
      app.add_option(FlagOf(field.name), gates.*gate, std::string(field.help))
          ->group(kGatesGroup);
    }
  });
}

void AddReportFlags(CLI::App& app, ReportFlags& flags) {
  AddEnumFlag(app, "--format", flags.format, kFormatNames,
              "Default: by the extension of --output, else table");
  AddFileFlag(app, "--output", flags.output, "Default standard output");
}

void WarnOfUnknownExtension(const ReportFlags& flags, const Shard& shard) {
  const std::string extension = ExtensionOf(flags.output);
  const ReportFormat format = FormatOf(flags, shard);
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
  const auto format = static_cast<size_t>(FormatOf(flags, report.setup.shard));
  TD_RETURN_IF_ERROR(output.Write(kRenderers[format](report)));
  TD_RETURN_IF_ERROR(output.Commit());
  return Conclude(report);
}

absl::Status Conclude(const Report& report) {
  for (const std::string& warning : report.warnings) Warn(warning);
  if (!report.verdict) return absl::OkStatus();
  const Verdict& verdict = *report.verdict;
  for (const std::string& note : verdict.notes) Note(note);
  const bool names_cells = report.systems[0].results.size() > 1 ||
                           report.systems[0].results[0].cell.rate > 0;
  for (const Judgement& one : verdict.gates) {
    if (one.result == GateResult::kPass ||
        verdict.reason.starts_with(one.reason))
      continue;
    const bool has_failed = one.result == GateResult::kFail;
    Note(absl::StrCat(
        has_failed ? "failed: " : "cannot tell: ", one.system,
        names_cells ? absl::StrCat(" under ", one.cell.noise.name, " at ",
                                   FormatExactly(one.cell.rate))
                    : "",
        ": ", one.reason,
        has_failed ? absl::StrCat(" (", FlagOf(one.gate), ")") : ""));
  }
  const std::string last =
      absl::StrCat("verdict: ", InWords(verdict.result), ". ", verdict.reason);
  if (verdict.result != GateResult::kPass) return GateNotMet(last);
  Note(last);
  return absl::OkStatus();
}

}  // namespace tokendrop
