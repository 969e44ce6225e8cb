#ifndef TOKENDROP_TRAIN_RUN_RUN_FOLDER_H_
#define TOKENDROP_TRAIN_RUN_RUN_FOLDER_H_

#include <utility>

#include "absl/status/statusor.h"
#include "base/os/files.h"
#include "train/run/run_start.h"
#include "train/run/snapshot.h"
#include "train/run/trainer.h"
#include "train/run/training_log.h"

namespace tokendrop {

// The leading rank's side of a run: it validates, and keeps the output folder.
class RunFolder {
 public:
  // Locks the folder and starts or resumes its run, as StartRun does. `recipe`
  // and `options` must outlive the result.
  static absl::StatusOr<std::pair<RunFolder, RunStart>> Open(
      const Recipe& recipe, TrainingData data, const RunOptions& options);

  TrainingLog& log() { return log_; }

  // Saves the learner's weights as of `entry.step`, and logs `entry`. With
  // `validate`, it also validates them and keeps the copies that are due.
  // Saving a step again does only what a kill or a stop left undone.
  absl::Status Save(Learner& learner, TrainingLog::Entry entry, bool validate);

  bool OutOfPatience() const;

  // After a validation.
  TrainingResult Result() const;

 private:
  RunFolder(Descriptor lock, TrainingLog log, Corpus validation)
      : lock_(std::move(lock)),
        log_(std::move(log)),
        validation_(std::move(validation)) {}

  // Whether the state's step has its validation.
  bool Validated() const;
  Snapshot ToSnapshot(const LearnerState& learner) const;
  absl::StatusOr<Validation> Score(Learner& learner,
                                   const Checkpoint& checkpoint) const;
  // Writes those of the step's copies that are due and not yet there.
  absl::Status KeepCopies(const Snapshot& snapshot) const;

  Descriptor lock_;
  TrainingLog log_;
  Corpus validation_;
  const Recipe* recipe_ = nullptr;
  const RunOptions* options_ = nullptr;
  ParallelText validation_text_;
  int pairs_ = 0;
  TrainingState state_;  // As last saved, without the learner's part.
};

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_RUN_RUN_FOLDER_H_
