// tokendrop-train: makes a checkpoint from parallel text.

#include <csignal>
#include <iostream>
#include <memory>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/cpu_count.h"
#include "core/progress.h"
#include "core/read_flags.h"
#include "train/recipe_flags.h"
#include "train/trainer.h"

namespace tokendrop {
namespace {

constexpr const char* kExamples = R"(Examples:
  tokendrop-train --source train.en --target train.de --valid-source val.en \
      --valid-target val.de --source-lang en --target-lang de --output model
  tokendrop-train --config data.toml --drop-method none --output baseline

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

absl::StatusOr<TrainingData> ReadData(const Flags& flags) {
  TD_ASSIGN_OR_RETURN(ParallelSides training,
                      ReadPairs("--", flags.training, flags.read));
  // The languages that the training file named hold for validation too.
  ReadOptions options = flags.read;
  options.columns.source_language = training.source_language;
  options.columns.target_language = training.target_language;
  TD_ASSIGN_OR_RETURN(ParallelSides validation,
                      ReadPairs("--valid-", flags.validation, options));
  const auto pairs = [](std::vector<Side>& sides) {
    return ParallelText{.sources = std::move(sides[0].lines),
                        .targets = std::move(sides[1].lines)};
  };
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
  TD_ASSIGN_OR_RETURN(const TrainingData data, ReadData(flags));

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
      ->type_name("DIR")
      ->required();
  app.add_option("--save-every", flags->run.save_every,
                 "Steps between saves, each with a validation");
  app.add_option("--log-every", flags->run.log_every,
                 "Steps between lines of log.jsonl");
  app.add_option("--device", flags->device, "auto, cpu, cuda or cuda:N");
  app.add_option("--threads", flags->run.threads, "CPU threads");
  AddReadFlags(app, flags->read);
  return
      [flags, recipe = AddRecipeFlags(app)] { return Run(*flags, recipe()); };
}

}  // namespace
}  // namespace tokendrop

int main(int argc, char** argv) {
  return tokendrop::RunProgram("tokendrop-train", argc, argv,
                               tokendrop::Define);
}
