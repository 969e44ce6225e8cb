#ifndef TOKENDROP_TRAIN_LEARNER_LEARNER_H_
#define TOKENDROP_TRAIN_LEARNER_LEARNER_H_

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "model/backends/device.h"
#include "model/transformer/config.h"
#include "model/transformer/tensor_table.h"
#include "model/weights/host_tensor.h"
#include "train/data/training_batch.h"
#include "train/learner/loss_options.h"
#include "train/learner/loss_terms.h"
#include "train/learner/low_rank.h"
#include "train/ranks/ranks.h"

namespace tokendrop {

// The classifier of Replaced Token Detection.
inline constexpr const char* kRtdWeight = "rtd.weight";
inline constexpr const char* kRtdBias = "rtd.bias";

// The model's tensors or else the adapter's, then the classifier's, then those
// of an adversary's language models.
std::vector<TensorSpec> TrainedTensorTable(const ModelConfig& config,
                                           const AdapterShape& adapter = {},
                                           bool language_models = false);

// Whether checkpoints leave out the tensor of this name.
bool IsOnlyForTraining(std::string_view name);

// Weights with Adam's averages for them.
struct LearnerState {
  HostTensors weights;
  HostTensors first_moments;
  HostTensors second_moments;
  HostTensors averages;  // Of the weights; empty if none is kept yet.
  int64_t updates = 0;

  // In fp16 the loss is multiplied by this, lest small gradients vanish.
  double loss_scale = 65536;

  // The weights to validate and to save.
  const HostTensors& result() const {
    return averages.empty() ? weights : averages;
  }

  bool operator==(const LearnerState&) const = default;
};

// Draws the weights that are not among `given`.
LearnerState InitialState(const ModelConfig& config, uint64_t seed,
                          HostTensors given = {},
                          const AdapterShape& adapter = {},
                          bool language_models = false);

struct LearnerOptions {
  LossOptions loss;

  // On embeddings and on each sublayer's output.
  double dropout = 0.1;

  // Gradients with a larger norm are scaled down to it. 0 never does.
  double clip_norm = 1;

  // The share of a moving average of the weights that each update keeps. Early
  // updates keep less. At 0 there is no average.
  double average_decay = 0;
};

// Where and how steps are computed. None of it changes what is learnt, but for
// rounding and the values that dropout hits.
struct Placement {
  Device device;

  // Of the matrix products: fp32, bf16, fp16, or on a CPU int8 for frozen
  // weights. What is learnt stays in fp32.
  Precision precision = Precision::kFp32;

  // Each rank takes its share of a batch in this many passes, to need less
  // memory.
  int accumulate = 1;

  Ranks* ranks = Ranks::Alone();  // They share every batch.
};

struct StepResult {
  LossTerms<double> losses;  // Per target token.
  double gradient_norm = 0;

  // The loss or a gradient was not finite, so nothing was changed.
  bool skipped = false;
};

// Gradient descent with Adam, without LibTorch's headers or exceptions.
class Learner {
 public:
  // With `frozen` weights, which must outlive the result, `state` is that of an
  // adapter for them.
  static absl::StatusOr<std::unique_ptr<Learner>> Create(
      const ModelConfig& config, const LearnerState& state,
      const LearnerOptions& options, const Placement& placement,
      const HostTensors* frozen = nullptr);
  virtual ~Learner() = default;

  // One update. `seed` decides the dropout. Every rank gives the same
  // arguments and gets the same result.
  virtual absl::StatusOr<StepResult> Step(const TrainingBatch& batch,
                                          double learning_rate,
                                          uint64_t seed) = 0;

  // The labels' mean negative log-probability, without dropout or smoothing, by
  // LearnerState::result. It involves no other rank.
  virtual absl::StatusOr<double> CrossEntropy(const TrainingBatch& batch) = 0;

  virtual absl::StatusOr<LearnerState> State() const = 0;
};

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_LEARNER_LEARNER_H_
