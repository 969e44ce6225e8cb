#include "train/learner/objectives.h"

#include <ATen/Context.h>
#include <ATen/ops/binary_cross_entropy_with_logits.h>
#include <ATen/ops/linear.h>

#include "model/transformer/transformer.h"
#include "train/kernels/fused_kernels.h"
#include "train/kernels/plain_kernels.h"
#include "train/learner/learner.h"

namespace tokendrop {
namespace {

template <typename Kernels>
Losses Compute(Kernels kernels, const ModelConfig& config,
               const Tensors& weights, const TrainingBatch& batch,
               const LossOptions& options, FrozenModel* frozen) {
  Tensors used = weights;
  if (!config.output_bias && frozen == nullptr)
    used[kOutputBias] = used[kOutputBias].detach();
  const TrainedWeights loader(used, frozen);
  const Transformer<Kernels> model(config, loader);
  const at::Tensor encoded = model.Encode(kernels, batch.sources);  // [S, D]
  const at::Tensor dropped = IndexTensor(batch.dropped_rows, encoded.device());

  // Equation 2.
  Losses losses{
      .translation = kernels.CrossEntropy(
          model.output(),
          model.TeacherForce(kernels, batch.sources, encoded, batch.inputs),
          batch.labels, options.label_smoothing)};
  losses.rtd = losses.dtp = losses.translation.new_zeros({});

  // Equation 3, as binary cross-entropy that both encoder and classifier
  // minimise. The label is the drop mask, not "is <unk>".
  if (options.rtd_weight > 0) {
    const at::Tensor scores =  // [S, 1]
        at::linear(encoded, weights.at(kRtdWeight), weights.at(kRtdBias))
            .to(at::kFloat);
    const at::Tensor labels =
        scores.new_zeros(scores.sizes()).index_fill_(0, dropped, 1);
    losses.rtd = at::binary_cross_entropy_with_logits(scores, labels, {}, {},
                                                      at::Reduction::Sum);
  }

  // Equations 4 and 5, with the source embeddings as the prediction layer.
  if (options.dtp_weight > 0 && !batch.dropped_ids.empty()) {
    TrainedLayer embeddings =
        loader.LoadLinear({{EmbeddingName(config, "encoder")}});
    embeddings.bias.reset();  // A frozen output layer may be the same one.
    losses.dtp = kernels.CrossEntropy(
        embeddings, encoded.index_select(0, dropped), batch.dropped_ids, 0);
  }

  // Equation 6.
  losses.total = losses.translation.add(losses.rtd, options.rtd_weight)
                     .add(losses.dtp, options.dtp_weight);
  return losses;
}

}  // namespace

Losses ComputeLosses(const ModelConfig& config, const Tensors& weights,
                     const TrainingBatch& batch, const LossOptions& options,
                     const PassOptions& pass) {
  ModelConfig shortened = config;  // Spares computing positions never used.
  shortened.max_positions = batch.Longest();
  if (pass.fused) {
    return Compute(FusedKernels(shortened, pass.dropout, pass.seed, pass.bf16),
                   config, weights, batch, options, pass.frozen);
  }
  at::manual_seed(pass.seed);
  return Compute(
      PlainKernels(shortened, weights.at(kRtdBias).device(), pass.dropout),
      config, weights, batch, options, pass.frozen);
}

}  // namespace tokendrop
