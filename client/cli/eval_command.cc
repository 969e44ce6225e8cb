#include <algorithm>
#include <memory>
#include <utility>

#include "api/model_languages.h"
#include "base/os/file_claims.h"
#include "base/unicode.h"
#include "client/cli/commands.h"
#include "client/cli/eval_flags.h"
#include "client/cli/output_watch.h"
#include "client/cli/participant.h"
#include "eval/auto_variants.h"
#include "flags/console/progress.h"

namespace tokendrop {
namespace {

constexpr const char* kExamples = R"(Examples:
  tokendrop eval --model OLD --model NEW --source test.en --reference test.de
  tokendrop eval --report last-night.json --server 127.0.0.1:50051 \
      --data test.tsv --noise unk,typo --max-regression 0.5 --output report.html
  tokendrop eval --model MODEL --source clean.en --noisy-source typed.en
  tokendrop eval --command 'my-engine --to de' --source test.en --variants 10)";

absl::Status CheckLanguages(const std::vector<Participant>& all,
                            const ParallelSides& text) {
  // Where the text names none, the systems must still agree with each other.
  Direction named{text.source_language, text.target_language};
  for (const Participant& participant : all) {
    const System* system = std::get_if<System>(&participant);
    if (system == nullptr) continue;
    const Direction own{system->info.source_language,
                        system->info.target_language};
    TD_RETURN_IF_ERROR(
        About(system->info.name, CheckTextLanguages(own, named)));
    if (named.source.empty()) named.source = own.source;
    if (named.target.empty()) named.target = own.target;
  }
  return absl::OkStatus();
}

// Reports from when `13a` was the default for more scripts must still compare.
MetricTokenizer DefaultTokenizer(MetricTokenizer fitting,
                                 const EvalFlags& flags,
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
  std::vector<Example> examples;
};

absl::StatusOr<Job> ReadJob(const EvalFlags& flags, const EvalOptions& options,
                            const std::vector<Participant>& all) {
  const System* first = FirstSystem(all);
  const ModelInfo model = first != nullptr ? first->info : ModelInfo{};
  TD_ASSIGN_OR_RETURN(
      const ParallelSides text,
      ReadAndReport(flags.files, WithLanguageHints(flags.read, model)));
  TD_RETURN_IF_ERROR(CheckLanguages(all, text));
  int64_t count = std::ssize(text.sides[0].lines);
  if (flags.limit > 0) count = std::min(count, flags.limit);
  Job job;
  for (int64_t i = 0; i < count; ++i) {
    Example& example = job.examples.emplace_back(
        Example{.index = i, .source = text.sides[0].lines[i]});
    for (size_t side = 1; side < text.sides.size(); ++side) {
      example.references.push_back(text.sides[side].lines[i]);
    }
    if (!text.noisy.empty()) example.noisy_source = text.noisy[i];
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
  job.setup.metric = flags.metric_command;
  return job;
}

// A saved report decides. Otherwise it is the system that varies most.
absl::StatusOr<int> ChooseVariants(const std::vector<Participant>& all,
                                   const Job& job) {
  for (const Participant& participant : all) {
    if (const auto* report = std::get_if<Evaluation>(&participant))
      return report->setup.options.variants;
  }
  int most = 1;
  for (const Participant& participant : all) {
    const auto& system = std::get<System>(participant);
    const auto count = [&system](const Chunk& chunk,
                                 const EvalOptions& options) {
      return system.count(chunk, options, /*keep_texts=*/false, {});
    };
    TD_ASSIGN_OR_RETURN(
        const int needed,
        VariantsNeeded(job.examples, system.Own(job.setup.options), count));
    most = std::max(most, needed);
  }
  Note(absl::StrCat("--variants auto chose ", most));
  return most;
}

absl::Status GoOnWithOlderState(const SystemSpec& spec, const Job& job,
                                const MeasureOptions& options, System& system) {
  if (spec.has_text_flag || system.is_outside) return absl::OkStatus();
  TD_ASSIGN_OR_RETURN(
      const bool is_older,
      HasOnlyOlderState(system, job.setup, job.examples, options));
  if (!is_older) return absl::OkStatus();
  Note(absl::StrCat(system.info.name,
                    ": the --state is from a version that did not split, "
                    "repair or protect text, so this run goes on as --raw"));
  system.MakeRaw();
  return absl::OkStatus();
}

// Outside systems may cost money, so a run says beforehand what it will send.
absl::Status Announce(const std::vector<Participant>& all, const Job& job,
                      const Trial& trial, const MeasureOptions& measure,
                      const EvalFlags& flags) {
  for (const Participant& participant : all) {
    const System* system = std::get_if<System>(&participant);
    if (system == nullptr || !(system->is_outside || flags.dry_run)) continue;
    TD_ASSIGN_OR_RETURN(Workload work,
                        WorkloadOf(*system, job.setup, job.examples, measure));
    if (flags.auto_variants)
      TD_RETURN_IF_ERROR(work.Add(*system, trial.examples, trial.options));
    const std::string line = absl::StrCat(
        Printable(system->info.name), flags.dry_run ? " would" : " will",
        " be sent ", flags.auto_variants ? "at most " : "", work.lines,
        " lines, with ", work.characters, " characters");
    if (flags.dry_run)
      TD_RETURN_IF_ERROR(WriteFile("-", line + "\n"));
    else
      Note(line);
  }
  return absl::OkStatus();
}

absl::StatusOr<SystemCounts> CountsOf(Participant participant,
                                      const SystemSpec& spec, const Job& job,
                                      const MeasureOptions& options) {
  System* system = std::get_if<System>(&participant);
  if (system == nullptr)
    return SavedCounts(std::get<Evaluation>(std::move(participant)), job.setup);
  TD_RETURN_IF_ERROR(GoOnWithOlderState(spec, job, options, *system));
  const OutputWatch watch(*system);
  TD_ASSIGN_OR_RETURN(Counts counts,
                      Measure(*system, job.setup, job.examples, options));
  watch.Report(system->info.name, job.setup.options.bleu);
  const auto has_unknowns = [](const Cell& cell) {
    return cell.noise == kUnkNoise && cell.rate > 0;
  };
  if (system->is_outside && !spec.has_unknown_word &&
      std::ranges::any_of(job.setup.options.Cells(), has_unknowns)) {
    Warn(absl::StrCat(
        system->info.name,
        " got the text <unk> for each unknown word, which it may just spell "
        "out; give --unk-word after it, with its own token or a made-up word"));
  }
  return SystemCounts{system->info.name, system->info.hash, std::move(counts),
                      system->Settings()};
}

absl::Status CheckJob(std::vector<Participant>& all, const Job& job,
                      const EvalFlags& flags) {
  TD_RETURN_IF_ERROR(Validate(flags.report.gates, job.setup, all.size()));
  for (Participant& participant : all) {
    Setup setup = job.setup;
    const Evaluation* report = std::get_if<Evaluation>(&participant);
    if (flags.auto_variants && report != nullptr)
      setup.options.variants = report->setup.options.variants;
    TD_RETURN_IF_ERROR(CheckFits(participant, setup));
  }
  return absl::OkStatus();
}

absl::Status ClaimOutputs(const EvalFlags& flags) {
  TD_RETURN_IF_ERROR(ClaimOutputFolder(
      {"--save-translations", flags.measure.translations_folder}));
  TD_RETURN_IF_ERROR(
      ClaimOutputFolder({"--state", flags.measure.state_folder}));
  return ClaimOutput({"--output", flags.report.output});
}

// These files take the systems' names, which are known once they are open.
absl::Status ClaimTranslations(const std::vector<Participant>& all,
                               const Shard& shard, const std::string& folder) {
  for (const Participant& participant : all) {
    const System* system = std::get_if<System>(&participant);
    if (system == nullptr || folder.empty()) continue;
    TD_RETURN_IF_ERROR(ClaimOutput(
        {"--save-translations",
         JoinPath(folder, TranslationsFile(system->info.name, shard))}));
  }
  return absl::OkStatus();
}

absl::Status Run(const EvalFlags& flags) {
  TD_RETURN_IF_ERROR(ClaimOutputs(flags));
  TD_ASSIGN_OR_RETURN(const EvalOptions options, flags.Options());
  TD_ASSIGN_OR_RETURN(std::vector<SystemSpec> specs, flags.systems.Specs());
  TD_RETURN_IF_ERROR(CheckSearchIsUsed(options.translate.search, specs));
  for (const std::string& folder :
       {flags.measure.state_folder, flags.measure.translations_folder}) {
    if (!folder.empty()) TD_RETURN_IF_ERROR(MakeFolder(folder));
  }
  for (SystemSpec& spec : specs)
    spec.http.state_folder = flags.measure.state_folder;
  MeasureOptions measure = flags.measure;
  if (!flags.metric_command.empty()) {
    TD_ASSIGN_OR_RETURN(measure.metric,
                        MetricCommand::Create(flags.metric_command,
                                              flags.systems.command_timeout()));
  }
  TD_ASSIGN_OR_RETURN(OutputFile output,
                      OutputFile::Create(flags.report.output));
  TD_ASSIGN_OR_RETURN(std::vector<Participant> all, OpenAll(specs, flags.read));
  TD_ASSIGN_OR_RETURN(const Job whole, ReadJob(flags, options, all));
  TD_RETURN_IF_ERROR(CheckJob(all, whole, flags));
  TD_RETURN_IF_ERROR(
      ClaimTranslations(all, whole.setup.shard, measure.translations_folder));
  Job job = whole;
  std::erase_if(job.examples, [&](const Example& example) {
    return !job.setup.shard.Holds(example.index);
  });
  TD_RETURN_IF_ERROR(Announce(
      all, job, TrialFor(whole.examples, whole.setup.options), measure, flags));
  if (flags.dry_run) return absl::OkStatus();
  if (flags.auto_variants) {
    // From the whole test set, so that all shards agree.
    TD_ASSIGN_OR_RETURN(job.setup.options.variants, ChooseVariants(all, whole));
    for (Participant& participant : all)
      TD_RETURN_IF_ERROR(CheckFits(participant, job.setup));
  }
  WarnOfUnknownExtension(flags.report, job.setup);
  Evaluation evaluation{.setup = job.setup};
  for (size_t i = 0; i < all.size(); ++i) {
    TD_ASSIGN_OR_RETURN(evaluation.systems.emplace_back(),
                        CountsOf(std::move(all[i]), specs[i], job, measure));
  }
  return Publish(std::move(evaluation), flags.report, output);
}

}  // namespace

Action DefineEval(CLI::App& app) {
  app.footer(kExamples);
  auto flags = std::make_shared<EvalFlags>();
  flags->AddTo(app);
  return [flags] { return Run(*flags); };
}

}  // namespace tokendrop
