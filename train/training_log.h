#ifndef TOKENDROP_TRAIN_TRAINING_LOG_H_
#define TOKENDROP_TRAIN_TRAINING_LOG_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "train/learner.h"

namespace tokendrop {

struct Validation {
  double perplexity = 0;
  double bleu = 0;
};

// log.jsonl: one JSON object for each logged step, with the means of the steps
// since the one before.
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
  explicit TrainingLog(std::string path) : path_(std::move(path)) {}

  struct Window {
    StepResult sums;
    int steps = 0;  // Without the skipped ones.
    int skipped = 0;
    int64_t tokens = 0;
    absl::Duration time;
  };

  std::string path_;
  Window window_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_TRAINING_LOG_H_
