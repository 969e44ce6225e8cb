// tokendrop-train: makes a checkpoint from parallel text.

#include <csignal>
#include <iostream>
#include <memory>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/aligned_text.h"
#include "core/command_line.h"
#include "core/cpu_count.h"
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
  std::string source, target, valid_source, valid_target, encoding;
  std::string source_language, target_language;
  std::string device = "auto";
  RunOptions run{.threads = UsableCpus()};
};

absl::StatusOr<ParallelText> ReadPairs(const std::string& source,
                                       const std::string& target,
                                       const Flags& flags) {
  TD_ASSIGN_OR_RETURN(auto files,
                      ReadAligned({source, target}, flags.encoding));
  return ParallelText{.sources = std::move(files[0].lines),
                      .targets = std::move(files[1].lines)};
}

absl::Status Run(const Flags& flags, const Recipe& recipe) {
  TD_RETURN_IF_ERROR(Validate(recipe));
  RunOptions run = flags.run;
  TD_RETURN_IF_ERROR(CheckRange("--threads", run.threads, 1, 1024));
  ConfigureTorch(run.threads);
  TD_ASSIGN_OR_RETURN(run.device, ChooseDevice(flags.device));

  TrainingData data{.source_language = flags.source_language,
                    .target_language = flags.target_language};
  TD_ASSIGN_OR_RETURN(data.training,
                      ReadPairs(flags.source, flags.target, flags));
  TD_ASSIGN_OR_RETURN(data.validation,
                      ReadPairs(flags.valid_source, flags.valid_target, flags));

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
  app.add_option("--source", flags->source)->required();
  app.add_option("--target", flags->target)->required();
  app.add_option("--valid-source", flags->valid_source)->required();
  app.add_option("--valid-target", flags->valid_target)->required();
  app.add_option("--source-lang", flags->source_language);
  app.add_option("--target-lang", flags->target_language);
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
  return
      [flags, recipe = AddRecipeFlags(app)] { return Run(*flags, recipe()); };
}

}  // namespace
}  // namespace tokendrop

int main(int argc, char** argv) {
  return tokendrop::RunProgram("tokendrop-train", argc, argv,
                               tokendrop::Define);
}
