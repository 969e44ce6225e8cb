#ifndef TOKENDROP_TRAIN_CLI_RUN_FLAGS_H_
#define TOKENDROP_TRAIN_CLI_RUN_FLAGS_H_

#include <optional>
#include <string>

#include "flags/command_line.h"
#include "train/run/trainer.h"

namespace tokendrop {

// Where a run is kept, and what it runs on.
struct RunFlags {
  RunOptions run;
  std::string device = "auto";
  Precision precision = Precision::kAuto;
  std::optional<int> threads;

  // Only an adapter learns, so a CPU can take int8 for the other weights.
  bool is_frozen = false;
};

void AddRunFlags(CLI::App& app, RunFlags& flags);

// Also configures LibTorch. The ranks of one machine share its cores, and take
// a GPU each.
absl::StatusOr<RunOptions> Place(const RunFlags& flags, Ranks& ranks);

// For when the model is known, after Place. If `auto` chose fp16 and the model
// overflows in it, this takes fp32.
void FitPrecision(const RunFlags& flags, const ModelConfig& model,
                  Placement& placement);

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_CLI_RUN_FLAGS_H_
