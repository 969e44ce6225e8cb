#include <memory>
#include <utility>

#include "base/os/file_claims.h"
#include "client/cli/commands.h"
#include "client/cli/report_output.h"
#include "eval/render/report_json.h"
#include "eval/verdict/check_gates.h"
#include "eval/verdict/judge.h"
#include "flags/read_flags.h"

namespace tokendrop {
namespace {

constexpr const char* kExamples = R"(Examples:
  tokendrop merge shard-0.json shard-1.json shard-2.json --max-regression 0.5
  tokendrop merge report.json --output report.html)";

struct Flags {
  std::vector<std::string> paths;
  ReportFlags report;
  Gates gates;
  std::string baseline;
};

absl::Status SetBaseline(const std::string& name, Evaluation& evaluation) {
  std::vector<std::string> names;
  names.reserve(evaluation.systems.size());
  for (const SystemCounts& system : evaluation.systems)
    names.push_back(system.name);
  TD_ASSIGN_OR_RETURN(const size_t baseline, FindBaseline(name, names));
  if (std::exchange(evaluation.baseline, baseline) != baseline) {
    for (SystemCounts& system : evaluation.systems) system.regressed.clear();
  }
  return absl::OkStatus();
}

absl::Status Run(const Flags& flags) {
  TD_RETURN_IF_ERROR(ClaimOutput({"--output", flags.report.output}));
  std::vector<NamedEvaluation> shards;
  for (const std::string& path : flags.paths) {
    TD_ASSIGN_OR_RETURN(Evaluation shard, LoadReport(path));
    shards.push_back({.name = path, .evaluation = std::move(shard)});
  }
  TD_ASSIGN_OR_RETURN(Evaluation merged, MergeShards(std::move(shards)));
  if (!flags.baseline.empty())
    TD_RETURN_IF_ERROR(SetBaseline(flags.baseline, merged));
  // Otherwise a report keeps its own, and so its verdict in any format.
  if (!flags.gates.empty()) merged.gates = flags.gates;
  TD_RETURN_IF_ERROR(
      CheckGates(merged.gates, merged.setup, merged.systems.size()));
  TD_ASSIGN_OR_RETURN(OutputFile output,
                      OutputFile::Create(flags.report.output));
  WarnOfUnknownExtension(flags.report, merged.setup.shard);
  return Publish(MakeJudgedReport(std::move(merged)), flags.report, output);
}

}  // namespace

Action DefineMerge(CLI::App& app) {
  app.footer(kExamples);
  auto flags = std::make_shared<Flags>();
  AddFileFlag(app, "reports", flags->paths, "JSON reports, one for each shard")
      ->required();
  AddReportFlags(app, flags->report);
  AddGateFlags(app, flags->gates, flags->baseline, /*has_noise=*/true);
  return [flags] { return Run(*flags); };
}

}  // namespace tokendrop
