#ifndef TOKENDROP_TRAIN_LEARNER_OBJECTIVES_H_
#define TOKENDROP_TRAIN_LEARNER_OBJECTIVES_H_

#include <ATen/core/Tensor.h>

#include <cstdint>

#include "model/backends/aten/tensors.h"
#include "model/transformer/config.h"
#include "train/data/training_batch.h"
#include "train/kernels/trained_weights.h"
#include "train/learner/loss_options.h"

namespace tokendrop {

// Scalars, each summed over its own tokens.
struct Losses {
  at::Tensor translation;
  at::Tensor rtd;
  at::Tensor dtp;
  at::Tensor prediction;
  at::Tensor total;  // Weighted.
};

// How one pass through the model is computed.
struct PassOptions {
  double dropout = 0;
  uint64_t seed = 0;  // Of the dropout.

  // FusedKernels, for a CPU, in place of PlainKernels.
  bool fused = false;
  bool bf16 = false;  // For their products.

  FrozenModel* frozen = nullptr;  // Null if all weights learn.
};

// The paper's three objectives, and a teacher's. `weights` are those
// of TrainedTensorTable, and `batch` is not empty.
Losses ComputeLosses(const ModelConfig& config, const Tensors& weights,
                     const TrainingBatch& batch, const LossOptions& options,
                     const PassOptions& pass);

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_LEARNER_OBJECTIVES_H_
