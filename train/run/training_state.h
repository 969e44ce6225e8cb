#ifndef TOKENDROP_TRAIN_RUN_TRAINING_STATE_H_
#define TOKENDROP_TRAIN_RUN_TRAINING_STATE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "model/transformer/config.h"
#include "model/vocabulary/prompt.h"
#include "model/vocabulary/tokenizer.h"
#include "train/learner/learner.h"
#include "train/run/validation_history.h"

namespace tokendrop {

inline constexpr int kTrainingStateFormatVersion = 1;
inline constexpr const char* kTrainingStateFile = "training-state.safetensors";

// All that resuming needs, in one file, so that no kill can leave two parts of
// it out of step. Batches, dropped tokens and dropout follow from seed and
// step.
struct TrainingState {
  ModelConfig config;
  Vocabularies vocabularies;
  std::vector<Prompt> prompts;  // At most one: that which is trained.
  std::string source_language;  // Empty if unknown.
  std::string target_language;
  std::string data_hash;
  std::string settings = "{}";  // FixedSettings, as JSON.
  AdapterShape adapter;  // With a rank, `learner` holds no frozen weight.
  bool language_models = false;  // `learner` holds an adversary's.
  int64_t step = 0;              // Skipped steps count too.
  LearnerState learner;
  std::string validation_hash;  // Of the text that `validations` are on.
  std::vector<Validation> validations;

  PromptIds EncodedPrompt() const {
    return prompts.empty() ? PromptIds()
                           : EncodePrompt(prompts[0], vocabularies);
  }
};

absl::Status SaveTrainingState(const TrainingState& state,
                               const std::string& path);
absl::StatusOr<TrainingState> LoadTrainingState(const std::string& path);

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_RUN_TRAINING_STATE_H_
