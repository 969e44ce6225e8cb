#include "client/cli/eval_flags.h"

#include "absl/strings/numbers.h"
#include "flags/option_flags.h"

namespace tokendrop {
namespace {

void AddNoiseFlags(CLI::App& app, EvalFlags& flags) {
  EvalPlan& plan = flags.plan;
  EvalOptions& eval = plan.options;
  const auto set_variants = [&plan](const std::string& value) {
    plan.auto_variants = value == "auto";
    if (!plan.auto_variants && !absl::SimpleAtoi(value, &plan.options.variants))
      throw CLI::ValidationError(
          "--variants", "it must be a number or auto, got '" + value + "'");
  };
  for (CLI::Option* flag : {
           app.add_option("--noise", flags.noises,
                          "Any of " + absl::StrJoin(NoiseKind::Names(), ", "))
               ->default_str("unk")
               ->delimiter(','),
           app.add_option("--rates", eval.rates,
                          "Shares of words to hit. Noise that hits whole lines "
                          "has 0,1 by default")
               ->default_str(absl::StrJoin(eval.RatesOf(kUnkNoise), ","))
               ->delimiter(','),
           app.add_option_function<std::string>(
                  "--variants", set_variants,
                  "Noisy copies of the test set for each rate; auto takes as "
                  "many as the scores need")
               ->type_name("INT|auto")
               ->default_str(absl::StrCat(eval.variants)),
           app.add_option("--seed", eval.seed, "Decides the noise"),
           AddEnumFlag(app, "--unit", eval.unit, kNoiseUnitNames,
                       "Hit words, or the model's own pieces"),
       }) {
    flag->group("Noise");
  }
}

void AddJobFlags(CLI::App& app, EvalFlags& flags) {
  for (CLI::Option* flag : {
           app.add_flag("--dry-run", flags.dry_run,
                        "Say how much each system would be sent, and stop"),
           app.add_option("--state", flags.plan.state_folder,
                          "Keep finished chunks here, and resume from them")
               ->type_name("DIR"),
           app.add_option("--shard", flags.shard,
                          "Do every Nth sentence from the Ith, for merge")
               ->type_name("I/N"),
           app.add_option("--chunk-size", flags.plan.chunk_size,
                          "Sentences in a call; 0 chooses")
               ->check(CLI::Range(0, 1 << 30).description("")),
           app.add_option("--parallel", flags.plan.parallel,
                          "Calls at once; 0 is 4, or 1 for a --command")
               ->check(CLI::Range(0, 1024).description("")),
       }) {
    flag->group("Long jobs");
  }
}

}  // namespace

void EvalFlags::AddTo(CLI::App& app) {
  CLI::Option* source =
      AddFileFlag(app, "--source", files.source, "Sentences, one a line");
  CLI::Option* references =
      AddFileFlag(app, "--reference", files.targets,
                  "Their translations; without any, only CONSIS is measured");
  CLI::Option* noisy = RefuseEmpty(
      AddFileFlag(app, "--noisy-source", files.noisy_source,
                  "The same sentences as someone really typed them"));
  AddFileFlag(app, "--data", files.data, kDataFlagHelp)
      ->excludes(source, references, noisy);
  RefuseEmpty(app.add_option("--noisy-column", read.noisy_column,
                             "The same for --data: a name, or a number from 1"))
      ->needs("--data");
  app.add_option("--limit", limit, "Use only the first sentences; 0 is all")
      ->check(CLI::Range(0, 1 << 30).description(""));
  metric.AddTo(app);
  AddMetricCommandFlag(app, metric_command);
  lists.AddTo(app, "Noise");
  app.add_option(
      "--fragile", plan.options.fragile_sentences,
      "How many sentences to show that noise hurts, and that got worse");
  app.add_option("--save-translations", translations_folder,
                 "Keep every noisy input and output here")
      ->type_name("DIR");
  systems.AddTo(app, /*with_reports=*/true);
  AddSearchFlags(app, plan.options.translate.search);
  AddNoiseFlags(app, *this);
  AddReportFlags(app, report);
  AddGateFlags(app, plan.gates, plan.baseline, /*has_noise=*/true);
  AddJobFlags(app, *this);
  AddReadFlags(app, read);
}

absl::StatusOr<EvalPlan> EvalFlags::Plan() const {
  if (files.source.empty() && files.data.empty())
    return Invalid("give the test set with --source or --data");
  const bool has_twins =
      !files.noisy_source.empty() || !read.noisy_column.empty();
  EvalPlan result = plan;
  EvalOptions& options = result.options;
  if (!noises.empty() || has_twins) options.noises.clear();
  for (const std::string& name : noises) {
    TD_ASSIGN_OR_RETURN(options.noises.emplace_back(), NoiseKind::Parse(name));
  }
  if (has_twins) options.AddGivenNoise();
  TD_ASSIGN_OR_RETURN(WordLists words, lists.Read(read.encoding));
  options.SetLists(std::move(words));
  TD_RETURN_IF_ERROR(Validate(options));
  TD_RETURN_IF_ERROR(About("--noise", CheckNoiseSources(options, has_twins)));
  TD_ASSIGN_OR_RETURN(result.shard, About("--shard", ParseShard(shard)));
  return result;
}

}  // namespace tokendrop
