#include <algorithm>
#include <memory>
#include <set>
#include <utility>

#include "base/os/file_claims.h"
#include "base/unicode.h"
#include "client/cli/commands.h"
#include "client/cli/eval_flags.h"
#include "client/cli/translations_files.h"
#include "client/systems/metric_command.h"
#include "flags/console/console_observer.h"

namespace tokendrop {
namespace {

constexpr const char* kExamples = R"(Examples:
  tokendrop eval --model OLD --model NEW --source test.en --reference test.de
  tokendrop eval --report last-night.json --server 127.0.0.1:50051 \
      --data test.tsv --noise unk,typo --max-regression 1 --output report.html
  tokendrop eval --model old=OLD --model NEW --baseline old --source tidy.en \
      --noisy-source typed.en --reference test.de --min-gain 0 --max-regression 1
  tokendrop eval --model MODEL --source clean.en --noisy-source typed.en
  tokendrop eval --command 'my-engine --to de' --source test.en --variants 10)";

// With names that differ.
absl::StatusOr<std::vector<System>> OpenAll(
    const std::vector<SystemSpec>& specs, const ReadOptions& read,
    const std::string& baseline, Observer& observer) {
  const Direction wanted{read.columns.source_language,
                         read.columns.target_language};
  std::vector<System> systems;
  std::vector<std::string> given;
  for (const SystemSpec& spec : specs) {
    TD_ASSIGN_OR_RETURN(systems.emplace_back(),
                        OpenSystem(spec, wanted, observer));
    given.push_back(systems.back().info.name);
  }
  // Renaming would hide that it fits several.
  if (std::ranges::count(given, baseline) > 1)
    return FindBaseline(baseline, given).status();
  std::set<std::string> names;
  for (System& system : systems) {
    std::string& name = system.info.name;
    const std::string base = name;
    for (int n = 2; !names.insert(name).second; ++n)
      name = absl::StrCat(base, "-", n);
  }
  return systems;
}

absl::Status CheckLanguages(const std::vector<System>& systems,
                            const ParallelSides& text) {
  // Where the text names none, the systems must still agree with each other.
  Direction named{text.source_language, text.target_language};
  for (const System& system : systems) {
    if (system.saved) continue;
    const Direction own{system.info.source_language,
                        system.info.target_language};
    TD_RETURN_IF_ERROR(About(system.info.name, CheckTextLanguages(own, named)));
    if (named.source.empty()) named.source = own.source;
    if (named.target.empty()) named.target = own.target;
  }
  return absl::OkStatus();
}

// Reports from when `13a` was the default for more scripts must still compare.
MetricTokenizer DefaultTokenizer(MetricTokenizer fitting,
                                 const EvalFlags& flags,
                                 const std::vector<System>& systems) {
  if (flags.metric.tokenizer || flags.metric.multi_bleu) return fitting;
  for (const System& system : systems) {
    if (!system.saved || fitting == MetricTokenizer::k13a ||
        system.saved->setup.options.bleu.tokenizer != MetricTokenizer::k13a) {
      continue;
    }
    Warn(absl::StrCat(
        "scoring with --tokenize 13a, as the report of ", system.info.name,
        " did; it does not fit this language, so make that report anew with "
        "--tokenize ",
        kMetricTokenizerNames.Name(fitting)));
    return MetricTokenizer::k13a;
  }
  return fitting;
}

// Gives a plan that has its systems its examples, and its options for BLEU.
absl::Status ReadTestSet(const EvalFlags& flags, EvalPlan& plan) {
  const auto first = std::ranges::find_if_not(
      plan.systems,
      [](const System& system) { return system.saved.has_value(); });
  const ModelInfo model =
      first != plan.systems.end() ? first->info : ModelInfo{};
  TD_ASSIGN_OR_RETURN(
      const ParallelSides text,
      ReadAndReport(flags.files, WithLanguageHints(flags.read, model)));
  TD_RETURN_IF_ERROR(CheckLanguages(plan.systems, text));
  int64_t count = std::ssize(text.sides[0].lines);
  if (flags.limit > 0) count = std::min(count, flags.limit);
  for (int64_t i = 0; i < count; ++i) {
    Example& example = plan.examples.emplace_back(
        Example{.index = i, .source = text.sides[0].lines[i]});
    for (size_t side = 1; side < text.sides.size(); ++side)
      example.references.push_back(text.sides[side].lines[i]);
    if (!text.noisy.empty()) example.noisy_source = text.noisy[i];
  }
  plan.options.translate.direction.target = text.target_language;
  plan.options.bleu = flags.metric.Options(
      DefaultTokenizer(ChooseTokenizer(text.target_language, plan.examples),
                       flags, plan.systems));
  return absl::OkStatus();
}

absl::Status DryRun(const EvalPlan& plan) {
  TD_ASSIGN_OR_RETURN(const std::vector<Workload> loads, Forecast(plan));
  std::string text;
  for (size_t i = 0; i < loads.size(); ++i) {
    if (plan.systems[i].saved) continue;
    absl::StrAppend(&text, Printable(plan.systems[i].info.name),
                    " would be sent ", loads[i].Describe(), "\n");
  }
  TD_RETURN_IF_ERROR(WriteFile("-", text));
  if (plan.gates.empty()) return absl::OkStatus();
  // A job that has gates releases on exit code 0.
  return GateNotMet("verdict: cannot tell. --dry-run measures nothing.");
}

void WarnOfUnknownWords(const std::vector<SystemSpec>& specs,
                        const Report& report) {
  const auto has_unknowns = [](const Cell& cell) {
    return cell.noise == kUnkNoise && cell.rate > 0;
  };
  if (std::ranges::none_of(report.setup.options.Cells(), has_unknowns)) return;
  for (size_t i = 0; i < specs.size(); ++i) {
    if (!specs[i].IsOutside() || specs[i].has_unknown_word) continue;
    Warn(absl::StrCat(
        report.systems[i].name,
        " got the text <unk> for each unknown word, which it may just spell "
        "out; give --unk-word after it, with its own token or a made-up word"));
  }
}

absl::Status Run(const EvalFlags& flags) {
  TD_RETURN_IF_ERROR(
      ClaimOutputFolder({"--save-translations", flags.translations_folder}));
  TD_RETURN_IF_ERROR(ClaimOutputFolder({"--state", flags.plan.state_folder}));
  TD_RETURN_IF_ERROR(ClaimOutput({"--output", flags.report.output}));
  ConsoleObserver console;
  TD_ASSIGN_OR_RETURN(EvalPlan plan, flags.Plan());
  TD_ASSIGN_OR_RETURN(std::vector<SystemSpec> specs, flags.systems.Specs());
  TD_RETURN_IF_ERROR(CheckSearchIsUsed(plan.options.translate.search, specs));
  for (const std::string& folder :
       {plan.state_folder, flags.translations_folder}) {
    if (!folder.empty()) TD_RETURN_IF_ERROR(MakeFolder(folder));
  }
  for (SystemSpec& spec : specs) spec.http.state_folder = plan.state_folder;
  TD_ASSIGN_OR_RETURN(
      plan.metric,
      MetricCommand(flags.metric_command, flags.systems.command_timeout()));
  TD_ASSIGN_OR_RETURN(OutputFile output,
                      OutputFile::Create(flags.report.output));
  TD_ASSIGN_OR_RETURN(plan.systems,
                      OpenAll(specs, flags.read, plan.baseline, console));
  TD_RETURN_IF_ERROR(ReadTestSet(flags, plan));
  if (!flags.translations_folder.empty())
    TD_RETURN_IF_ERROR(SaveTranslations(flags.translations_folder, plan));
  if (flags.dry_run) return DryRun(plan);
  WarnOfUnknownExtension(flags.report, plan.shard);
  TD_ASSIGN_OR_RETURN(const Report report, Evaluate(std::move(plan), &console));
  WarnOfUnknownWords(specs, report);
  return Publish(report, flags.report, output);
}

}  // namespace

Action DefineEval(CLI::App& app) {
  app.footer(kExamples);
  auto flags = std::make_shared<EvalFlags>();
  flags->AddTo(app);
  return [flags] { return Run(*flags); };
}

}  // namespace tokendrop
