#include <limits>
#include <memory>
#include <utility>

#include "absl/strings/str_format.h"
#include "base/json_fields.h"
#include "base/os/files.h"
#include "base/unicode.h"
#include "client/cli/commands.h"
#include "client/cli/metric_flags.h"
#include "client/cli/report_output.h"
#include "client/systems/metric_command.h"
#include "eval/metrics/chrf.h"
#include "eval/metrics/score_warnings.h"
#include "eval/render/report_json.h"
#include "eval/render/report_text.h"
#include "eval/verdict/comparison.h"
#include "flags/console/progress.h"
#include "flags/read_flags.h"

namespace tokendrop {
namespace {

constexpr const char* kExamples = R"(Examples:
  tokendrop score --hypothesis output.de --reference a.de b.de
  tokendrop score --hypothesis output.ro --data test.tsv --format json
  tokendrop score --hypothesis old.de --hypothesis new.de --reference a.de)";

struct Flags {
  std::vector<std::string> hypotheses;
  std::string metric_command;
  ParallelFiles files;
  ReadOptions read;
  MetricFlags metric;
  Gates gates;
  std::string baseline;
  std::string format = "text";
};

struct Texts {
  std::vector<Side> hypotheses;
  std::vector<Example> examples;  // With empty sources if none were given.
  std::string target_language;
};

absl::StatusOr<Texts> ReadTexts(const Flags& flags) {
  ParallelFiles files = flags.files;
  if (files.data.empty() && files.targets.empty())
    return Invalid("give --reference or --data");
  std::vector<std::string> paths = flags.hypotheses;
  if (paths.empty()) paths = {"-"};
  // Without a source, the first hypothesis takes its place.
  const bool has_source = !files.source.empty() || !files.data.empty();
  if (!has_source) files.source = paths[0];
  TD_ASSIGN_OR_RETURN(ParallelSides text, ReadAndReport(files, flags.read));
  std::vector<Side>& sides = text.sides;
  const size_t first = sides.size();
  if (first == 1)
    return Invalid(files.data, " has no references; see --target-column");
  if (!has_source) sides.push_back(sides[0]);
  for (size_t i = has_source ? 0 : 1; i < paths.size(); ++i) {
    TD_ASSIGN_OR_RETURN(auto output, ReadSides(paths[i], flags.read.encoding));
    sides.push_back(std::move(output[0]));
  }
  TD_RETURN_IF_ERROR(Align(sides));
  Texts texts{.hypotheses = {sides.begin() + static_cast<ptrdiff_t>(first),
                             sides.end()},
              .target_language = text.target_language};
  for (int64_t i = 0; i < std::ssize(sides[0].lines); ++i) {
    Example& example = texts.examples.emplace_back(
        Example{.index = i, .source = has_source ? sides[0].lines[i] : ""});
    for (size_t side = 1; side < first; ++side)
      example.references.push_back(sides[side].lines[i]);
  }
  return texts;
}

// As if a system had written `outputs` in a run with no noise.
Counts CountOutputs(const Side& outputs, const Chunk& examples,
                    const EvalOptions& eval, bool /*keep_texts*/,
                    const CallContext& /*call*/) {
  const BleuOptions& options = eval.bleu;
  Counts counts;
  TokenizedLines tokenized;
  for (const Example& example : examples) {
    const std::string& output = outputs.lines[example.index];
    tokenized.Add(output);
    counts.in_clean_outputs.Add(output);
    for (const std::string& text : example.references)
      counts.in_references.Add(text);
    const OutputCounts found = OutputCounts::From(
        BleuReferences(example.references, options).Count(output),
        ChrfReferences(example.references, options.lowercase).Count(output),
        {});
    counts.sentences.push_back(
        {.index = example.index,
         .changed_units = {0},
         .outputs = {found},
         .choices = {0},
         .texts = {{.output = output}},
         .source_hash = StableHash(absl::StrJoin(example.references, "\n") +
                                   example.source)});
  }
  if (const auto warning = tokenized.Warning(options)) Warn(*warning);
  return counts;
}

Json ToJson(const SystemReport& system) {
  const CellScores& scores = system.results[0];
  const auto pair = [](const Interval& interval) {
    return Json{interval.low, interval.high};
  };
  Json json = {{"name", system.name},
               {"bleu", *scores.bleu},
               {"bleu_interval", pair(*scores.bleu_interval)},
               {"chrf", *scores.chrf}};
  if (scores.difference)
    json["difference"] = {{"bleu", scores.difference->bleu},
                          {"interval", pair(scores.difference->interval)}};
  if (scores.metric) {
    json["metric"] = scores.metric->mean;
    json["metric_interval"] = pair(*scores.metric->interval);
  }
  if (scores.metric_difference)
    json["metric_difference"] = {
        {"metric", scores.metric_difference->bleu},
        {"interval", pair(scores.metric_difference->interval)}};
  return json;
}

std::string ToTable(const Report& report) {
  const auto gap = [](const std::optional<Difference>& difference, int digits) {
    return difference ? Figures(*difference, digits) : "";
  };
  const std::string against = "against " + report.systems[report.baseline].name;
  Table table{.rows = {{"hypothesis", "BLEU", against, "chrF"}}};
  if (!report.setup.metric.empty())
    table.rows[0].insert(table.rows[0].end(), {"metric", against});
  for (const SystemReport& system : report.systems) {
    const CellScores& scores = system.results[0];
    table.rows.push_back({system.name, absl::StrFormat("%.2f", *scores.bleu),
                          gap(scores.difference, 2),
                          absl::StrFormat("%.2f", *scores.chrf)});
    if (scores.metric)
      table.rows.back().insert(table.rows.back().end(),
                               {absl::StrFormat("%.4f", scores.metric->mean),
                                gap(scores.metric_difference, 4)});
  }
  return AlignColumns(table);
}

std::string Render(const Report& report, bool is_plain, bool as_json) {
  const BleuOptions& options = report.setup.options.bleu;
  std::string signature =
      absl::StrCat(Signature(options), "|nrefs:", report.setup.references);
  if (options.tokenizer == MetricTokenizer::kIcu && !options.multi_bleu)
    absl::StrAppend(&signature, "|icu:", IcuVersion());
  const CellScores& first = report.systems[0].results[0];
  if (!as_json) {
    return is_plain
               ? absl::StrFormat("BLEU %.2f  chrF %.2f  %s\n", *first.bleu,
                                 *first.chrf, signature)
               : absl::StrCat(report.verdict
                                  ? VerdictText(report, /*with_table=*/false)
                                  : "",
                              ToTable(report), signature, "\n");
  }
  Json json = Json::object();
  if (!is_plain) json["verdict"] = VerdictJson(report);
  json.update(Json{
      {"bleu", *first.bleu}, {"chrf", *first.chrf}, {"signature", signature}});
  for (size_t i = 0; !is_plain && i < report.systems.size(); ++i)
    json["systems"].push_back(ToJson(report.systems[i]));
  return DumpJson(json) + "\n";
}

absl::Status Run(const Flags& flags) {
  if (!flags.metric_command.empty() && flags.files.source.empty() &&
      flags.files.data.empty())
    return Invalid(
        "--metric-command is given each line's source, so it needs --source or "
        "--data");
  TD_ASSIGN_OR_RETURN(Texts texts, ReadTexts(flags));
  const bool is_plain =
      texts.hypotheses.size() == 1 && flags.metric_command.empty();
  EvalPlan plan{
      .examples = std::move(texts.examples),
      .options = {.rates = {0}, .variants = 1, .fragile_sentences = 0},
      .baseline = flags.baseline,
      .gates = flags.gates,
      .auto_tokenizer = false,
      .intervals = !is_plain,
      .chunk_size = std::numeric_limits<int>::max()};
  plan.options.translate.direction.target = texts.target_language;
  plan.options.bleu = flags.metric.Options(
      ChooseTokenizer(texts.target_language, plan.examples));
  for (const Side& side : texts.hypotheses) {
    plan.systems.push_back(
        {.info = {.name = side.name},
         .count_elsewhere = std::bind_front(CountOutputs, std::cref(side))});
  }
  TD_ASSIGN_OR_RETURN(plan.metric,
                      MetricCommand(flags.metric_command, absl::Hours(1)));
  TD_ASSIGN_OR_RETURN(const Report report, Evaluate(std::move(plan)));
  TD_RETURN_IF_ERROR(
      WriteFile("-", Render(report, is_plain, flags.format == "json")));
  return Conclude(report);
}

}  // namespace

Action DefineScore(CLI::App& app) {
  app.footer(kExamples);
  auto flags = std::make_shared<Flags>();
  AddFileFlag(
      app, "--hypothesis", flags->hypotheses,
      "Translations to score; default standard input. Several are compared");
  CLI::Option* source = AddFileFlag(app, "--source", flags->files.source,
                                    "Their sources, for --metric-command");
  AddMetricCommandFlag(app, flags->metric_command);
  CLI::Option* references = AddFileFlag(
      app, "--reference", flags->files.targets, "One or more references");
  AddFileFlag(app, "--data", flags->files.data,
              "Take the references from this file")
      ->excludes(references, source);
  flags->metric.AddTo(app);
  app.add_option("--format", flags->format, "json has full precision")
      ->check(CLI::IsMember({"text", "json"}));
  AddGateFlags(app, flags->gates, flags->baseline, /*has_noise=*/false);
  AddReadFlags(app, flags->read);
  return [flags] { return Run(*flags); };
}

}  // namespace tokendrop
