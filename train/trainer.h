#ifndef TOKENDROP_TRAIN_TRAINER_H_
#define TOKENDROP_TRAIN_TRAINER_H_

#include <cstdint>
#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "model/device.h"
#include "train/corpus.h"
#include "train/recipe.h"
#include "train/training_log.h"

namespace tokendrop {

struct TrainingData {
  ParallelText training;
  ParallelText validation;
  std::string source_language;  // Empty if unknown.
  std::string target_language;
};

// Where and how a run happens. None of it changes what is learnt, but for
// rounding.
struct RunOptions {
  std::string output;

  // Steps between saves, each with a validation. A kill loses at most this
  // many.
  int save_every = 1000;

  // Steps between lines of log.jsonl.
  int log_every = 50;

  Device device;
  int threads = 1;

  // Asked after each step. True saves and ends the run with Aborted.
  std::function<bool()> stop_requested;
};

struct TrainingResult {
  int64_t steps = 0;
  Validation validation;
};

// Trains, or resumes training, until the schedule ends. `options.output` is a
// checkpoint from the first save on.
absl::StatusOr<TrainingResult> Train(const Recipe& recipe,
                                     const TrainingData& data,
                                     const RunOptions& options);

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_TRAINER_H_
