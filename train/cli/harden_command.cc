#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "absl/time/clock.h"
#include "base/os/file_claims.h"
#include "base/os/files.h"
#include "flags/hub/locate.h"
#include "train/cli/commands.h"
#include "train/cli/data_flags.h"
#include "train/cli/recipe_flags.h"
#include "train/cli/run_flags.h"
#include "train/cli/stop_signals.h"
#include "train/harden/folders.h"
#include "train/harden/harden.h"

namespace tokendrop {
namespace {

constexpr const char* kFooter = R"(Examples:
  tokendrop-train harden t5-small --source text.en --target-lang de --output robust
  tokendrop translate --model t5-small --adapter robust --target-lang de --input posts.en

The same command, run again, resumes; with more --minutes, it goes on.)";

struct Flags {
  std::string adapter;
  DataFlags data{.needs_targets = false};
  RunFlags run{.run = {.save_every = 500}};
  HardeningOptions options{.start = absl::Now()};
  Recipe recipe = HardeningRecipe();
  std::function<absl::Status()> read_noise;
};

// For the flags that were not given.
void UseTaughtDefaults(Recipe& recipe, const CLI::App& app) {
  const Recipe taught = TaughtRecipe();
  const auto adopt = [&app](const char* flag, auto& value, const auto& usual) {
    if (app.count(flag) == 0) value = usual;
  };
  LossOptions& loss = recipe.learner.loss;
  adopt("--noise", recipe.noise.levels, taught.noise.levels);
  adopt("--drop-share", recipe.drop.share, taught.drop.share);
  adopt("--translation-weight", loss.translation_weight,
        taught.learner.loss.translation_weight);
  adopt("--prediction-weight", loss.prediction_weight,
        taught.learner.loss.prediction_weight);
  adopt("--label-smoothing", loss.label_smoothing,
        taught.learner.loss.label_smoothing);
  adopt("--learning-rate", recipe.schedule.learning_rate,
        taught.schedule.learning_rate);
  adopt("--lora-rank", recipe.adapter.rank, taught.adapter.rank);
  adopt("--lora-layers", recipe.adapter.layers, taught.adapter.layers);
}

absl::Status Run(Flags& flags, const CLI::App& app) {
  flags.run.is_frozen = flags.recipe.adapter.rank > 0;
  TD_ASSIGN_OR_RETURN(RunOptions run, Place(flags.run, *Ranks::Alone()));
  const HardeningFolders folders(run.output, flags.options.work_folder);
  TD_RETURN_IF_ERROR(
      ClaimOutputFolder({"--work-dir", folders.work(), HardeningFiles()}));
  TD_RETURN_IF_ERROR(
      ClaimOutputFolder({"--output", run.output, HardeningFiles()}));
  TD_RETURN_IF_ERROR(flags.read_noise());
  Recipe& recipe = flags.recipe;
  if (std::string& teacher = flags.options.teacher_folder; !teacher.empty()) {
    UseTaughtDefaults(recipe, app);
    TD_ASSIGN_OR_RETURN(teacher, About("--teacher", LocateModel(teacher)));
  }
  TD_ASSIGN_OR_RETURN(
      recipe.init, LoadInitialModel(flags.options.model_folder, flags.adapter));
  recipe.model = recipe.init->checkpoint.info.config;
  FitPrecision(flags.run, recipe.model, run.placement);
  if (app.count("--max-length") == 0)
    recipe.max_length = std::min(recipe.max_length, recipe.model.max_positions);
  TD_ASSIGN_OR_RETURN(TrainingData data, ReadData(flags.data, recipe));
  if (!data.training.targets.empty() && app.count("--translation-weight") == 0)
    recipe.learner.loss.translation_weight = 1;
  // Until then, all that is done has been saved, and a signal just kills.
  run.on_start = [] { CatchStopSignals(/*second_kills=*/true); };
  run.stop_requested = StopAsked;
  TD_ASSIGN_OR_RETURN(const AdapterVerdict verdict,
                      Harden(recipe, std::move(data), flags.options, run));
  TD_RETURN_IF_ERROR(WriteFile("-", verdict.text));
  if (verdict.result == GateResult::kFail) {
    return GateNotMet(
        absl::StrCat("the result is measurably worse than the plain model, so "
                     "nothing was written to ",
                     run.output, ". It lies in ", folders.work(),
                     "; try again in another --output, with more text or a "
                     "lower --learning-rate"));
  }
  return WriteFile(
      "-",
      absl::StrCat(run.output, ": ",
                   recipe.merge
                       ? "a checkpoint"
                       : "an adapter; give it as --adapter after the model",
                   "\n"));
}

}  // namespace

Action DefineHarden(CLI::App& app) {
  app.description(
      "Teaches a model to translate careless text as it translates clean text. "
      "It needs only clean text in the source language.");
  app.footer(kFooter);
  auto flags = std::make_shared<Flags>();
  app.add_option("model", flags->options.model_folder,
                 "A checkpoint or a published model")
      ->type_name("DIR")
      ->required();
  RefuseEmpty(app.add_option("--adapter", flags->adapter,
                             "A PEFT LoRA folder to merge into it first"))
      ->type_name("DIR");
  AddDataFlags(app, flags->data);
  app.add_option("--held-out", flags->options.held_out,
                 "The most lines to validate on");
  app.add_option("--max-regression", flags->options.max_regression,
                 "The BLEU that clean text may lose against references, for a "
                 "gain under noise");
  CLI::Option* minutes =
      app.add_option("--minutes", flags->options.minutes,
                     "The time for all of it: labelling, training and scoring");
  app.add_option("--max-steps", flags->recipe.schedule.max_steps,
                 "Steps to train for, in place of --minutes; the result is "
                 "then repeatable")
      ->check(CLI::PositiveNumber)
      ->excludes(minutes);
  AddRunFlags(app, flags->run);
  app.get_option("--output")
      ->description("Folder for the finished adapter, with none of the text");
  RefuseEmpty(app.add_option("--work-dir", flags->options.work_folder,
                             "Folder for the labels, the training state and "
                             "the log; default: --output with .work added"))
      ->type_name("DIR");
  RefuseEmpty(app.add_option("--teacher", flags->options.teacher_folder,
                             "A better model, which translates the text for "
                             "this one to learn; it changes some defaults"))
      ->type_name("DIR")
      ->group("Teacher");
  LossOptions& loss = flags->recipe.learner.loss;
  app.add_option("--prediction-weight", loss.prediction_weight,
                 "Weight of matching the predictions for the clean line")
      ->group("Teacher");
  app.add_option(
         "--translation-weight", loss.translation_weight,
         "Weight of the labels' cross-entropy; with --target or --teacher, 1")
      ->group("Teacher");
  flags->read_noise = AddSharedRecipeFlags(app, flags->recipe);
  return [flags, &app] { return Run(*flags, app); };
}

}  // namespace tokendrop
