#include <algorithm>
#include <memory>
#include <utility>
#include <variant>

#include "absl/strings/str_split.h"
#include "client/cli/commands.h"
#include "client/cli/metric_flags.h"
#include "client/cli/output_watch.h"
#include "client/cli/overwrite_check.h"
#include "client/cli/report_output.h"
#include "client/cli/system_flags.h"
#include "client/systems/measure.h"
#include "core/cli/read_flags.h"
#include "core/language.h"
#include "core/os/labelled_path.h"
#include "core/os/progress.h"

namespace tokendrop {
namespace {

constexpr const char* kExamples = R"(Examples:
  tokendrop eval --model OLD --model NEW --source test.en --reference test.de
  tokendrop eval --report last-night.json --server 127.0.0.1:50051 \
      --data test.tsv --noise unk,typo --max-regression 0.5 --output report.html
  tokendrop eval --command 'my-engine --to de' --source test.en --variants 10)";

struct Flags {
  SystemFlags systems;
  ParallelFiles files;
  ReadOptions read;
  EvalOptions eval;
  std::vector<std::string> noises = {"unk"};
  MetricFlags metric;
  int64_t limit = 0;
  std::string shard = "0/1";
  MeasureOptions measure;
  ReportFlags report;
};

// A system to run, or a report that holds just one system's counts.
using Participant = std::variant<System, Evaluation>;

absl::StatusOr<Evaluation> LoadSystem(const SystemSpec& spec) {
  const Labelled given = SplitLabel(spec.text);
  const std::pair<std::string, std::string> parts =
      absl::StrSplit(given.value, absl::MaxSplits('#', 1));
  const auto& [path, name] = parts;
  TD_ASSIGN_OR_RETURN(Evaluation report, LoadReport(path));
  const std::string names = absl::StrJoin(
      report.systems, ", ", [](std::string* out, const SystemCounts& system) {
        *out += system.name;
      });
  std::erase_if(report.systems, [&](const SystemCounts& system) {
    return !name.empty() && system.name != name;
  });
  if (report.systems.size() != 1) {
    return Invalid(path, " has the systems ", names,
                   "; choose one with --report ", path, "#SYSTEM");
  }
  if (!given.label.empty()) report.systems[0].name = given.label;
  if (!spec.label.empty()) report.systems[0].name = spec.label;
  return report;
}

std::string& NameOf(Participant& participant) {
  System* system = std::get_if<System>(&participant);
  return system != nullptr ? system->info.name
                           : std::get<Evaluation>(participant).systems[0].name;
}

absl::StatusOr<std::vector<Participant>> OpenAll(const Flags& flags) {
  TD_ASSIGN_OR_RETURN(const auto specs, flags.systems.Specs());
  std::vector<Participant> all;
  std::vector<std::string> names;
  for (const SystemSpec& spec : specs) {
    if (spec.kind == SystemSpec::Kind::kReport) {
      TD_ASSIGN_OR_RETURN(all.emplace_back(), LoadSystem(spec));
    } else {
      TD_ASSIGN_OR_RETURN(
          all.emplace_back(),
          OpenSystem(spec, flags.systems.options(), flags.read));
    }
    std::string& name = NameOf(all.back());
    const std::string base = name;
    for (int n = 2; std::ranges::count(names, name) > 0; ++n) {
      name = absl::StrCat(base, "-", n);
    }
    names.push_back(name);
  }
  return all;
}

// The first system that is run, or null.
const System* FirstSystem(const std::vector<Participant>& all) {
  for (const Participant& participant : all) {
    if (const System* system = std::get_if<System>(&participant)) return system;
  }
  return nullptr;
}

void WarnOfOtherLanguages(const System& system, const ParallelSides& text) {
  const ModelInfo& model = system.info;
  for (const auto& [ours, theirs] :
       {std::pair(model.source_language, text.source_language),
        {model.target_language, text.target_language}}) {
    if (ours.empty() || theirs.empty() ||
        PrimaryLanguage(ours) == PrimaryLanguage(theirs)) {
      continue;
    }
    Warn(absl::StrCat(model.name, " has the language ", ours,
                      " where the test set has ", theirs));
  }
}

// Reports from when `13a` was the default for more scripts must still compare.
MetricTokenizer DefaultTokenizer(MetricTokenizer fitting, const Flags& flags,
                                 const std::vector<Participant>& all) {
  if (flags.metric.tokenizer || flags.metric.multi_bleu) return fitting;
  for (const Participant& participant : all) {
    const Evaluation* report = std::get_if<Evaluation>(&participant);
    if (report == nullptr || fitting == MetricTokenizer::k13a ||
        report->setup.options.bleu.tokenizer != MetricTokenizer::k13a) {
      continue;
    }
    Warn(absl::StrCat(
        "scoring with --tokenize 13a, as the report of ",
        report->systems[0].name,
        " did; it does not fit this language, so make that report anew with "
        "--tokenize ",
        kMetricTokenizerNames.Name(fitting)));
    return MetricTokenizer::k13a;
  }
  return fitting;
}

struct Job {
  Setup setup;
  std::vector<Example> examples;  // Of the shard.
};

absl::StatusOr<Job> ReadJob(const Flags& flags, const EvalOptions& options,
                            const std::vector<Participant>& all) {
  const System* first = FirstSystem(all);
  const ModelInfo model = first != nullptr ? first->info : ModelInfo{};
  TD_ASSIGN_OR_RETURN(
      const ParallelSides text,
      ReadAndReport(flags.files, WithLanguageHints(flags.read, model)));
  if (first != nullptr) WarnOfOtherLanguages(*first, text);
  int64_t count = std::ssize(text.sides[0].lines);
  if (flags.limit > 0) count = std::min(count, flags.limit);
  Job job;
  for (int64_t i = 0; i < count; ++i) {
    Example& example = job.examples.emplace_back(
        Example{.index = i, .source = text.sides[0].lines[i]});
    for (size_t side = 1; side < text.sides.size(); ++side) {
      example.references.push_back(text.sides[side].lines[i]);
    }
  }
  job.setup = SetupFor(job.examples, options,
                       first != nullptr
                           ? first->icu_version
                           : std::get<Evaluation>(all[0]).setup.icu_version);
  job.setup.options.bleu = flags.metric.Options(DefaultTokenizer(
      ChooseTokenizer(text.target_language, job.examples), flags, all));
  TD_ASSIGN_OR_RETURN(job.setup.shard,
                      About("--shard", ParseShard(flags.shard)));
  if (job.setup.shard.count > count) {
    return Invalid("--shard asks for more shards than the ", count,
                   " sentences");
  }
  std::erase_if(job.examples, [&](const Example& example) {
    return !job.setup.shard.Holds(example.index);
  });
  return job;
}

absl::Status CheckFits(const System& system, const Setup& setup) {
  if (system.is_command && setup.options.unit == NoiseUnit::kPiece) {
    return Invalid(
        "--unit piece needs a model's vocabulary, which a --command "
        "does not show");
  }
  Setup own = setup;
  own.icu_version = system.icu_version;
  return CheckComparable(own, setup);
}

absl::Status CheckFits(const Evaluation& report, const Setup& setup) {
  TD_RETURN_IF_ERROR(About("its report and this run cannot be compared",
                           CheckComparable(report.setup, setup)));
  if (report.setup.shard == setup.shard || report.setup.shard.count == 1) {
    return absl::OkStatus();
  }
  return Invalid("its report is of another shard; merge the shards first");
}

absl::StatusOr<SystemCounts> CountsOf(Participant participant, const Job& job,
                                      const MeasureOptions& options) {
  if (System* system = std::get_if<System>(&participant)) {
    const OutputWatch watch(*system);
    TD_ASSIGN_OR_RETURN(Counts counts,
                        Measure(*system, job.setup, job.examples, options));
    watch.Report(system->info.name, job.setup.options.bleu);
    return SystemCounts{system->info.name, system->info.hash,
                        std::move(counts)};
  }
  SystemCounts& saved = std::get<Evaluation>(participant).systems[0];
  const auto elsewhere = [&](const auto& sentence) {
    return !job.setup.shard.Holds(sentence.index);
  };
  // When a whole report is cut into shards, the first carries its total.
  if (std::erase_if(saved.counts.sentences, elsewhere) > 0 &&
      job.setup.shard.index > 0) {
    saved.counts.decoded = 0;
  }
  std::erase_if(saved.counts.fragile, elsewhere);
  saved.counts.Add({}, job.setup.options.fragile_sentences);
  return std::move(saved);
}

absl::StatusOr<EvalOptions> CheckFlags(const Flags& flags) {
  if (flags.files.source.empty() && flags.files.data.empty()) {
    return Invalid("give the test set with --source or --data");
  }
  TD_RETURN_IF_ERROR(CheckNotAnInput(flags.report.output,
                                     {flags.files.source, flags.files.data}));
  TD_RETURN_IF_ERROR(CheckNotAnInput(flags.report.output, flags.files.targets));
  EvalOptions options = flags.eval;
  options.noises.clear();
  for (const std::string& name : flags.noises) {
    TD_ASSIGN_OR_RETURN(options.noises.emplace_back(),
                        kNoiseKindNames.Parse(name));
  }
  TD_RETURN_IF_ERROR(Validate(options));
  for (const std::string& folder :
       {flags.measure.state_folder, flags.measure.translations_folder}) {
    if (!folder.empty()) TD_RETURN_IF_ERROR(MakeFolder(folder));
  }
  return options;
}

void WarnOfUnknownWords(const SystemFlags& systems,
                        const EvalOptions& options) {
  if (std::ranges::count(options.noises, NoiseKind::kUnk) == 0 ||
      std::ranges::max(options.rates) == 0) {
    return;
  }
  for (const std::string& command : systems.CommandsWithoutUnknownWord()) {
    Warn(absl::StrCat(
        "'", command,
        "' got the text <unk> for each unknown word, which it may just spell "
        "out; give --unk-word after it, with its own token or a made-up word"));
  }
}

absl::Status Run(const Flags& flags) {
  TD_ASSIGN_OR_RETURN(const EvalOptions options, CheckFlags(flags));
  TD_ASSIGN_OR_RETURN(OutputFile output,
                      OutputFile::Create(flags.report.output));
  TD_ASSIGN_OR_RETURN(std::vector<Participant> all, OpenAll(flags));
  TD_ASSIGN_OR_RETURN(const Job job, ReadJob(flags, options, all));
  TD_RETURN_IF_ERROR(Validate(flags.report.gates, job.setup, all.size()));
  for (Participant& participant : all) {
    const auto check = [&](const auto& one) {
      return CheckFits(one, job.setup);
    };
    TD_RETURN_IF_ERROR(
        About(NameOf(participant), std::visit(check, participant)));
  }
  WarnOfUnknownExtension(flags.report, job.setup);
  Evaluation evaluation{.setup = job.setup};
  for (Participant& participant : all) {
    TD_ASSIGN_OR_RETURN(evaluation.systems.emplace_back(),
                        CountsOf(std::move(participant), job, flags.measure));
  }
  WarnOfUnknownWords(flags.systems, options);
  return Publish(std::move(evaluation), flags.report, output);
}

void AddNoiseFlags(CLI::App& app, Flags& flags) {
  EvalOptions& eval = flags.eval;
  for (CLI::Option* flag : {
           app.add_option(
                  "--noise", flags.noises,
                  "Any of " + absl::StrJoin(kNoiseKindNames.names, ", "))
               ->default_str("unk")
               ->delimiter(','),
           app.add_option("--rates", eval.rates, "Shares of words to hit")
               ->default_str(absl::StrJoin(eval.rates, ","))
               ->delimiter(','),
           app.add_option("--variants", eval.variants,
                          "Noisy copies of the test set for each rate"),
           app.add_option("--seed", eval.seed, "Decides the noise"),
           AddEnumFlag(app, "--unit", eval.unit, kNoiseUnitNames,
                       "Hit words, or the model's own pieces"),
       }) {
    flag->group("Noise");
  }
}

void AddJobFlags(CLI::App& app, Flags& flags) {
  MeasureOptions& measure = flags.measure;
  for (CLI::Option* flag : {
           app.add_option("--state", measure.state_folder,
                          "Keep finished chunks here, and resume from them")
               ->type_name("DIR"),
           app.add_option("--shard", flags.shard,
                          "Do every Nth sentence from the Ith, for merge")
               ->type_name("I/N"),
           app.add_option("--chunk-size", measure.chunk_size,
                          "Sentences in a call; 0 chooses")
               ->check(CLI::Range(0, 1 << 30).description("")),
           app.add_option("--parallel", measure.parallel,
                          "Calls at once; 0 is 4, or 1 for a --command")
               ->check(CLI::Range(0, 1024).description("")),
       }) {
    flag->group("Long jobs");
  }
}

}  // namespace

Action DefineEval(CLI::App& app) {
  app.footer(kExamples);
  auto flags = std::make_shared<Flags>();
  CLI::Option* source = AddFileFlag(app, "--source", flags->files.source,
                                    "Sentences, one a line");
  CLI::Option* references =
      AddFileFlag(app, "--reference", flags->files.targets,
                  "Their translations; without any, only CONSIS is measured");
  AddFileFlag(app, "--data", flags->files.data, kDataFlagHelp)
      ->excludes(source, references);
  app.add_option("--limit", flags->limit,
                 "Use only the first sentences; 0 is all")
      ->check(CLI::Range(0, 1 << 30).description(""));
  app.add_option("--beam", flags->eval.beam, "Beam size; 1 is greedy search");
  flags->metric.AddTo(app);
  app.add_option("--fragile", flags->eval.fragile_sentences,
                 "How many of the most fragile sentences to show");
  app.add_option("--save-translations", flags->measure.translations_folder,
                 "Keep every noisy input and output here")
      ->type_name("DIR");
  flags->systems.AddTo(app, /*with_reports=*/true);
  AddNoiseFlags(app, *flags);
  AddReportFlags(app, flags->report);
  AddJobFlags(app, *flags);
  AddReadFlags(app, flags->read);
  return [flags] { return Run(*flags); };
}

}  // namespace tokendrop
