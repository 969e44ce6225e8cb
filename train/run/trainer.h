#ifndef TOKENDROP_TRAIN_RUN_TRAINER_H_
#define TOKENDROP_TRAIN_RUN_TRAINER_H_

#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "train/data/corpus.h"
#include "train/learner/learner.h"
#include "train/run/recipe.h"
#include "train/run/validation_history.h"

namespace tokendrop {

struct TrainingData {
  ParallelText training;
  ParallelText validation;
  std::string source_language;  // Empty if unknown.
  std::string target_language;
};

// Where and how a run happens. All of it may change when the run resumes.
struct RunOptions {
  std::string output;

  // Steps between saves, each with a validation. A kill loses at most this
  // many.
  int save_every = 1000;

  // How many of those saves stay in checkpoints/. 0 leaves that folder alone.
  int keep_last = 0;

  // Steps between lines of log.jsonl.
  int log_every = 50;

  Placement placement;
  int threads = 1;

  // If it is set, the run takes the steps that fit in the time left, and at
  // least one, in place of the schedule's. For a single rank.
  std::function<absl::Duration()> time_left;

  // If it is set, it gives each validation's BLEU.
  std::function<absl::StatusOr<double>(const Checkpoint&)> score;

  // Called before the first step, if it is set.
  std::function<void()> on_start;

  // Asked after each step. True, on any rank, saves and ends the run with
  // Aborted.
  std::function<bool()> stop_requested;
};

// Errors name the flag.
absl::Status Validate(const RunOptions& options);

// Only the leading rank's has values.
struct TrainingResult {
  Validation last;
  Validation best;
};

// Trains, or resumes training, until the schedule ends. `options.output` is a
// checkpoint or an adapter from the first save on. Only the leading rank needs
// `data`.
absl::StatusOr<TrainingResult> Train(const Recipe& recipe, TrainingData data,
                                     RunOptions options);

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_RUN_TRAINER_H_
