#include <memory>
#include <string>
#include <vector>

#include "base/os/file_claims.h"
#include "base/os/files.h"
#include "base/os/output_folder.h"
#include "flags/console/progress.h"
#include "flags/hub/locate.h"
#include "model/checkpoint/average.h"
#include "model/huggingface/family.h"
#include "model/open.h"
#include "train/cli/commands.h"
#include "train/run/run_files.h"
#include "train/run/training_state.h"

namespace tokendrop {
namespace {

struct Flags {
  std::vector<std::string> checkpoints;
  std::string adapter;
  std::string output;
};

void AddOutputFlag(CLI::App& app, Flags& flags) {
  app.add_option("--output", flags.output, "A folder that holds no model yet")
      ->type_name("DIR")
      ->required();
}

absl::StatusOr<OutputFolder> CreateOutput(const std::string& path) {
  TD_RETURN_IF_ERROR(ClaimOutputFolder({"--output", path, ResultFiles()}));
  TD_ASSIGN_OR_RETURN(OutputFolder output, OutputFolder::Create(path));
  TD_RETURN_IF_ERROR(
      CheckHoldsNone(path, {kConfigFile, kWeightsFile, kTrainingStateFile}));
  return output;
}

absl::Status Average(const Flags& flags) {
  TD_ASSIGN_OR_RETURN(OutputFolder output, CreateOutput(flags.output));
  TD_ASSIGN_OR_RETURN(
      const Checkpoint mean,
      AverageCheckpoints(flags.checkpoints, [](const std::string& folder) {
        return LoadCheckpoint(folder);
      }));
  for (const std::string& warning : mean.info.warnings) Warn(warning);
  TD_RETURN_IF_ERROR(About(flags.output, SaveCheckpoint(mean, output.draft())));
  TD_RETURN_IF_ERROR(output.Commit());
  return WriteFile("-",
                   absl::StrCat(flags.output, ": the mean of ",
                                flags.checkpoints.size(), " checkpoints\n"));
}

absl::Status Export(const Flags& flags) {
  TD_ASSIGN_OR_RETURN(OutputFolder output, CreateOutput(flags.output));
  TD_ASSIGN_OR_RETURN(const std::string folder,
                      LocateModel(flags.checkpoints[0]));
  TD_ASSIGN_OR_RETURN(const Checkpoint checkpoint,
                      LoadCheckpoint(folder, LocateAdapter(flags.adapter)));
  for (const std::string& warning : checkpoint.info.warnings) Warn(warning);
  const Family& family = FamilyOf(checkpoint.info.config);
  TD_ASSIGN_OR_RETURN(const FolderFiles files, family.files(checkpoint));
  for (const auto& [name, bytes] : files) {
    TD_RETURN_IF_ERROR(
        About(flags.output, WriteFile(JoinPath(output.draft(), name), bytes)));
  }
  TD_RETURN_IF_ERROR(output.Commit());
  if (family.name == "Marian" && checkpoint.info.config.start_token >= 0) {
    Warn(
        "this model's decoder starts from a token whose embedding is not zero; "
        "transformers follows that, but CTranslate2 does not");
  }
  return WriteFile(
      "-", absl::StrCat(flags.output, ": a ", family.name, " folder\n"));
}

}  // namespace

Action DefineAverage(CLI::App& app) {
  app.description("Averages the weights of checkpoints of one run.");
  app.footer(
      "Example:\n  tokendrop-train average model/checkpoints/* --output mean");
  auto flags = std::make_shared<Flags>();
  app.add_option("checkpoints", flags->checkpoints,
                 "They must share their architecture and vocabulary")
      ->type_name("DIR")
      ->default_str("")
      ->required();
  AddOutputFlag(app, *flags);
  return [flags] { return Average(*flags); };
}

Action DefineExport(CLI::App& app) {
  app.description(
      "Writes a checkpoint as a folder for transformers and CTranslate2.");
  app.footer("Example:\n  tokendrop-train export model --output published");
  auto flags = std::make_shared<Flags>();
  app.add_option("checkpoint", flags->checkpoints.emplace_back(),
                 "Ours, or one that was fine-tuned from a published model")
      ->type_name("DIR")
      ->required();
  RefuseEmpty(app.add_option("--adapter", flags->adapter,
                             "A PEFT LoRA folder to merge in"))
      ->type_name("DIR");
  AddOutputFlag(app, *flags);
  return [flags] { return Export(*flags); };
}

}  // namespace tokendrop
