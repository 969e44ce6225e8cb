#ifndef TOKENDROP_TRAIN_CLI_DATA_FLAGS_H_
#define TOKENDROP_TRAIN_CLI_DATA_FLAGS_H_

#include "absl/status/statusor.h"
#include "flags/read_flags.h"
#include "train/run/trainer.h"

namespace tokendrop {

// The text that tokendrop-train is given.
struct DataFlags {
  ParallelFiles training;
  ParallelFiles validation;
  ReadOptions read;

  // If not, translations and the validation text may be left out.
  bool needs_targets = true;
};

void AddDataFlags(CLI::App& app, DataFlags& flags);

// The languages of a model that `recipe` goes on from fill in for those that
// neither flags nor files name.
absl::StatusOr<TrainingData> ReadData(DataFlags flags, const Recipe& recipe);

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_CLI_DATA_FLAGS_H_
