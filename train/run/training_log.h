#ifndef TOKENDROP_TRAIN_RUN_TRAINING_LOG_H_
#define TOKENDROP_TRAIN_RUN_TRAINING_LOG_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "train/learner/learner.h"
#include "train/run/event_file.h"
#include "train/run/validation_history.h"

namespace tokendrop {

// log.jsonl: one JSON object for each logged step, with the means of the steps
// since the one before. TensorBoard's files get the same numbers.
class TrainingLog {
 public:
  // Drops the entries after `step`, which a resumed run is about to repeat.
  static absl::StatusOr<TrainingLog> Open(const std::string& folder,
                                          int64_t step);

  void Add(const StepResult& result, int64_t target_tokens,
           absl::Duration time);

  struct Entry {
    int64_t step = 0;
    double epoch = 0;
    double learning_rate = 0;
    std::optional<Validation> validation;
  };
  absl::Status Write(const Entry& entry);

 private:
  TrainingLog(std::string path, EventFile events)
      : path_(std::move(path)), events_(std::move(events)) {}

  struct Window {
    StepResult sums;
    int steps = 0;  // Without the skipped ones.
    int skipped = 0;
    int64_t tokens = 0;
    absl::Duration time;
  };

  std::string path_;
  EventFile events_;
  Window window_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_RUN_TRAINING_LOG_H_
