#include "train/export_command.h"

#include <memory>
#include <string>

#include "core/files.h"
#include "core/progress.h"
#include "model/marian_export.h"

namespace tokendrop {
namespace {

struct Flags {
  std::string checkpoint;
  std::string output;
};

absl::Status Run(const Flags& flags) {
  TD_ASSIGN_OR_RETURN(const Checkpoint checkpoint,
                      LoadCheckpoint(flags.checkpoint));
  TD_RETURN_IF_ERROR(ExportMarianFolder(checkpoint, flags.output));
  if (checkpoint.info.config.start_token >= 0) {
    Warn(
        "this model's decoder starts from a token whose embedding is not zero; "
        "transformers follows that, but CTranslate2 does not");
  }
  return WriteFile("-", absl::StrCat(flags.output, ": a Marian folder\n"));
}

}  // namespace

Action DefineExport(CLI::App& app) {
  app.footer("Example:\n  tokendrop-train export model --output model-marian");
  auto flags = std::make_shared<Flags>();
  app.add_option("checkpoint", flags->checkpoint, "A post-norm checkpoint")
      ->type_name("DIR")
      ->required();
  app.add_option("--output", flags->output, "A folder that holds no model yet")
      ->type_name("DIR")
      ->required();
  return [flags] { return Run(*flags); };
}

}  // namespace tokendrop
