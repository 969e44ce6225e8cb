// tokendrop-train: makes a checkpoint from parallel text.

#include <csignal>
#include <iostream>
#include <memory>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/cpu_count.h"
#include "core/progress.h"
#include "core/read_flags.h"
#include "train/export_command.h"
#include "train/recipe_flags.h"
#include "train/trainer.h"

namespace tokendrop {
namespace {

constexpr const char* kExamples = R"(Examples:
  tokendrop-train --source train.en --target train.de --valid-source val.en \
      --valid-target val.de --source-lang en --target-lang de --output model
  tokendrop-train --config data.toml --drop-method none --output baseline
  tokendrop-train --config data.toml --init opus-mt-en-ro --output hardened
  tokendrop-train export hardened --output hardened-marian

The same command, run again, resumes.)";

volatile std::sig_atomic_t stop_signal = 0;

// The first SIGINT or SIGTERM saves and stops; a second one kills.
void StopOnSignal() {
  struct sigaction action{};
  action.sa_handler = [](int) { stop_signal = 1; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

struct Flags {
  ParallelFiles training;
  ParallelFiles validation;
  ReadOptions read;
  std::string device = "auto";
  RunOptions run{.threads = UsableCpus()};
};

// `prefix` is "--" or "--valid-".
void AddPairFlags(CLI::App& app, const std::string& prefix,
                  const std::string& purpose, ParallelFiles& files) {
  CLI::Option* source =
      AddFileFlag(app, prefix + "source", files.source,
                  "Sentences to " + purpose + " on, one a line");
  CLI::Option* target =
      AddFileFlag(app, prefix + "target", files.targets, "Their translations")
          ->expected(1);
  source->needs(target->needs(source));
  AddFileFlag(app, prefix + "data", files.data, kDataFlagHelp)
      ->excludes(source);
}

absl::StatusOr<ParallelSides> ReadPairs(std::string_view prefix,
                                        const ParallelFiles& files,
                                        const ReadOptions& options) {
  if (files.source.empty() && files.data.empty()) {
    return Invalid("give ", prefix, "source and ", prefix, "target, or ",
                   prefix, "data");
  }
  TD_ASSIGN_OR_RETURN(ParallelSides text, ReadAndReport(files, options));
  if (text.sides.size() == 1) {
    return Invalid(files.data, " has no translations; see --target-column");
  }
  if (text.sides.size() > 2)
    Note("note: using only the first of the references");
  return text;
}

absl::StatusOr<TrainingData> ReadData(Flags flags, const Recipe& recipe) {
  const CheckpointInfo init =
      recipe.init ? recipe.init->checkpoint.info : CheckpointInfo();
  flags.read.columns.Hint(init.source_language, init.target_language);
  TD_ASSIGN_OR_RETURN(ParallelSides training,
                      ReadPairs("--", flags.training, flags.read));
  // The languages that the training file named hold for validation too.
  ReadOptions options = flags.read;
  if (!training.source_language.empty() || !training.target_language.empty()) {
    options.columns.source_language = training.source_language;
    options.columns.target_language = training.target_language;
  }
  TD_ASSIGN_OR_RETURN(ParallelSides validation,
                      ReadPairs("--valid-", flags.validation, options));
  const auto pairs = [](std::vector<Side>& sides) {
    return ParallelText{.sources = std::move(sides[0].lines),
                        .targets = std::move(sides[1].lines)};
  };
  if (training.source_language.empty())
    training.source_language = init.source_language;
  if (training.target_language.empty())
    training.target_language = init.target_language;
  return TrainingData{.training = pairs(training.sides),
                      .validation = pairs(validation.sides),
                      .source_language = training.source_language,
                      .target_language = training.target_language};
}

absl::Status Run(const Flags& flags, const Recipe& recipe) {
  TD_RETURN_IF_ERROR(Validate(recipe));
  RunOptions run = flags.run;
  TD_RETURN_IF_ERROR(CheckRange("--threads", run.threads, 1, 1024));
  ConfigureTorch(run.threads);
  TD_ASSIGN_OR_RETURN(run.device, ChooseDevice(flags.device));
  TD_ASSIGN_OR_RETURN(const TrainingData data, ReadData(flags, recipe));

  StopOnSignal();
  run.stop_requested = [] { return stop_signal != 0; };
  TD_ASSIGN_OR_RETURN(const TrainingResult result, Train(recipe, data, run));
  std::cout << absl::StrFormat(
      "%s: %d steps, validation perplexity %.2f, greedy BLEU %.2f\n",
      run.output, result.steps, result.validation.perplexity,
      result.validation.bleu);
  return absl::OkStatus();
}

Action Define(CLI::App& app) {
  app.description("Trains a Transformer translation model with Token Drop.");
  app.footer(kExamples);
  auto flags = std::make_shared<Flags>();
  AddPairFlags(app, "--", "train", flags->training);
  AddPairFlags(app, "--valid-", "validate", flags->validation);
  app.add_option("--output", flags->run.output,
                 "Folder for the checkpoint, the training state and the log")
      ->type_name("DIR");
  app.add_option("--save-every", flags->run.save_every,
                 "Steps between saves, each with a validation");
  app.add_option("--log-every", flags->run.log_every,
                 "Steps between lines of log.jsonl");
  app.add_option("--device", flags->device, "auto, cpu, cuda or cuda:N");
  app.add_option("--threads", flags->run.threads, "CPU threads");
  AddReadFlags(app, flags->read);
  auto make_recipe = AddRecipeFlags(app);
  CLI::App* exporting = app.add_subcommand(
      "export", "Write a checkpoint as a Hugging Face Marian folder");
  return [&app, flags, make_recipe, exporting,
          run_export = DefineExport(*exporting)] {
    if (exporting->parsed()) {
      for (const CLI::Option* flag : app.parse_order()) {
        if (flag != app.get_config_ptr())
          return Invalid("export takes no ", flag->get_name());
      }
      return run_export();
    }
    if (flags->run.output.empty())
      return Invalid("--output is required (see --help)");
    TD_ASSIGN_OR_RETURN(const Recipe recipe, make_recipe());
    return Run(*flags, recipe);
  };
}

}  // namespace
}  // namespace tokendrop

int main(int argc, char** argv) {
  return tokendrop::RunProgram("tokendrop-train", argc, argv,
                               tokendrop::Define);
}
