#ifndef TOKENDROP_TRAIN_LEARNER_OBJECTIVES_H_
#define TOKENDROP_TRAIN_LEARNER_OBJECTIVES_H_

#include <ATen/core/Tensor.h>

#include <vector>

#include "train/data/training_batch.h"
#include "train/learner/loss_options.h"
#include "train/learner/loss_terms.h"
#include "train/learner/network.h"

namespace tokendrop {

// Scalars, each summed over its own tokens.
using Losses = LossTerms<at::Tensor>;

// How much each source token [S] matters to the translation: the length of the
// gradient of the labels' log-probability by its embedding, with nothing
// dropped.
std::vector<float> Importance(const ModelConfig& config, const Tensors& weights,
                              const TrainingBatch& batch,
                              const PassOptions& pass);

// The paper's three objectives, and those that `options` add. `weights` are
// those of TrainedTensorTable, and `batch` is not empty.
Losses ComputeLosses(const ModelConfig& config, const Tensors& weights,
                     TrainingBatch batch, const LossOptions& options,
                     const PassOptions& pass);

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_LEARNER_OBJECTIVES_H_
