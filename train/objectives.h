#ifndef TOKENDROP_TRAIN_OBJECTIVES_H_
#define TOKENDROP_TRAIN_OBJECTIVES_H_

#include <ATen/core/Tensor.h>

#include "model/config.h"
#include "model/tensors.h"
#include "train/loss_options.h"
#include "train/token_drop.h"

namespace tokendrop {

// Scalars. Each term is summed over its own tokens and divided by the number of
// target tokens.
struct Losses {
  at::Tensor translation;
  at::Tensor rtd;
  at::Tensor dtp;
  at::Tensor total;  // Weighted.
};

// The paper's three objectives. `weights` are those of TrainedTensorTable.
Losses ComputeLosses(const ModelConfig& config, const Tensors& weights,
                     const TrainingBatch& batch, const LossOptions& options,
                     double dropout);

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_OBJECTIVES_H_
