// tokendrop-train: makes a checkpoint from parallel text.

#include <functional>
#include <iostream>
#include <memory>
#include <string_view>
#include <utility>

#include "absl/strings/str_format.h"
#include "base/os/file_claims.h"
#include "base/os/files.h"
#include "base/os/output_folder.h"
#include "train/cli/commands.h"
#include "train/cli/data_flags.h"
#include "train/cli/recipe_flags.h"
#include "train/cli/run_flags.h"
#include "train/cli/stop_signals.h"
#include "train/ranks/own_cards.h"
#include "train/run/run_files.h"
#include "train/run/trainer.h"

namespace tokendrop {
namespace {

constexpr const char* kFooter = R"(Other commands, each with its own --help:
  tokendrop-train harden MODEL --source FILE     Make a model bear careless text
  tokendrop-train average DIR... --output DIR    Average checkpoints
  tokendrop-train export DIR --output DIR        Write a Hugging Face Marian folder

Examples:
  tokendrop-train --source train.en --target train.de --valid-source val.en \
      --valid-target val.de --source-lang en --target-lang de --output model
  tokendrop-train --config data.toml --drop-method none --output baseline
  tokendrop-train --config data.toml --init opus-mt-en-ro --output hardened
  mpirun -n 2 tokendrop-train --config data.toml --preset base --output large

The same command, run again, resumes.)";

struct Flags {
  DataFlags data;
  RunFlags run;
  std::function<absl::StatusOr<Recipe>()> make_recipe;
};

// On unlike machines `auto` can differ, and the ranks' sums would not match.
absl::Status CheckAlike(const Placement& placement, Ranks& ranks) {
  for (const bool mine :
       {placement.device.is_cpu(), placement.precision == Precision::kFp16}) {
    TD_ASSIGN_OR_RETURN(const bool some, ranks.Any(mine));
    TD_RETURN_IF_ERROR(ranks.Agree(
        mine == some ? absl::OkStatus()
                     : Invalid("the ranks differ in device or precision; "
                               "give --device and --precision")));
  }
  return absl::OkStatus();
}

absl::Status CheckGpus(Device device, Ranks& ranks) {
  if (device.is_cpu() || ranks.size() == 1) return absl::OkStatus();
  const absl::StatusOr<gpu::CardFacts> card = gpu::DescribeCard(device.gpu);
  TD_RETURN_IF_ERROR(ranks.Agree(card.status()));
  return CheckOwnCards(card->id, ranks);
}

absl::Status Run(const Flags& flags, Ranks& ranks) {
  absl::StatusOr<RunOptions> run = Place(flags.run, ranks);
  TD_RETURN_IF_ERROR(ranks.Agree(run.status()));
  TD_RETURN_IF_ERROR(
      ranks.Agree(ClaimOutputFolder({"--output", run->output, RunFiles()})));
  TD_RETURN_IF_ERROR(CheckAlike(run->placement, ranks));
  TD_RETURN_IF_ERROR(CheckGpus(run->placement.device, ranks));
  const absl::StatusOr<Recipe> recipe = flags.make_recipe();
  TD_RETURN_IF_ERROR(
      ranks.Agree(recipe.ok() ? Validate(*recipe) : recipe.status()));
  FitPrecision(flags.run, recipe->model, run->placement);
  absl::StatusOr<TrainingData> data =
      ranks.leads() ? ReadData(flags.data, *recipe) : TrainingData();
  TD_RETURN_IF_ERROR(ranks.Agree(data.status()));

  // Until a step is taken there is nothing to save, and a signal just kills.
  // Launchers pass on a signal that a rank may have had already.
  run->on_start = [&ranks] { CatchStopSignals(ranks.size() == 1); };
  run->stop_requested = StopAsked;
  TD_ASSIGN_OR_RETURN(const TrainingResult result,
                      Train(*recipe, *std::move(data), *run));
  if (!ranks.leads()) return absl::OkStatus();
  // People pass an adapter's folder on, and this cache spells out the text.
  if (recipe->adapter.rank > 0 && !recipe->merge)
    TD_RETURN_IF_ERROR(Erase(JoinPath(run->output, kCorpusFile)));
  const auto print = [](const std::string& folder, const Validation& found) {
    std::cout << absl::StrFormat(
        "%s: %d steps, validation perplexity %.2f, greedy BLEU %.2f\n", folder,
        found.step, found.perplexity, found.bleu);
  };
  print(run->output, result.last);
  if (result.best.step != result.last.step)
    print(JoinPath(run->output, kBestFolder), result.best);
  return absl::OkStatus();
}

Action Define(CLI::App& app) {
  app.description("Trains a Transformer translation model with Token Drop.");
  app.footer(kFooter);
  auto flags = std::make_shared<Flags>();
  AddDataFlags(app, flags->data);
  AddRunFlags(app, flags->run);
  flags->make_recipe = AddRecipeFlags(app);
  return [flags, &app] {
    flags->run.is_frozen = app.get_option("--lora-rank")->as<int>() > 0;
    TD_ASSIGN_OR_RETURN(const std::unique_ptr<Ranks> ranks, JoinRanks());
    return ranks->Leave(Run(*flags, *ranks));
  };
}

}  // namespace
}  // namespace tokendrop

int main(int argc, char** argv) {
  using tokendrop::RunProgram;
  tokendrop::RestoreHangUp();
  // As programs of their own, these take none of the trainer's flags.
  const std::string_view command = argc > 1 ? argv[1] : "";
  if (command == "harden") {
    return RunProgram("tokendrop-train harden", argc - 1, argv + 1,
                      tokendrop::DefineHarden);
  }
  if (command == "average") {
    return RunProgram("tokendrop-train average", argc - 1, argv + 1,
                      tokendrop::DefineAverage);
  }
  if (command == "export") {
    return RunProgram("tokendrop-train export", argc - 1, argv + 1,
                      tokendrop::DefineExport);
  }
  return RunProgram("tokendrop-train", argc, argv, tokendrop::Define);
}
