#include "train/objectives.h"

#include <ATen/ops/binary_cross_entropy_with_logits.h>
#include <ATen/ops/cross_entropy_loss.h>
#include <ATen/ops/linear.h>

#include "model/aten_kernels.h"
#include "model/transformer.h"
#include "train/learner.h"

namespace tokendrop {
namespace {

at::Tensor CrossEntropy(const at::Tensor& logits,
                        absl::Span<const TokenId> labels, double smoothing) {
  return at::cross_entropy_loss(logits, IndexTensor(labels, logits.device()),
                                {}, at::Reduction::Sum, /*ignore_index=*/-1,
                                smoothing);
}

}  // namespace

Losses ComputeLosses(const ModelConfig& config, const Tensors& weights,
                     const TrainingBatch& batch, const LossOptions& options,
                     double dropout) {
  const Transformer<AtenKernels> model(config, AtenWeights(weights));
  AtenKernels kernels(config, weights.at(kOutputBias).options(), dropout);
  const auto tokens = static_cast<double>(batch.labels.size());
  const at::Tensor encoded = model.Encode(kernels, batch.sources);  // [S, D]
  const at::Tensor dropped = IndexTensor(batch.dropped_rows, encoded.device());

  // Equation 2.
  Sequences inputs = batch.inputs;
  for (int i = 0; i < inputs.size(); ++i)
    inputs.ids[inputs.offsets[i]] = config.start_token;
  const at::Tensor logits = AtenKernels::Apply(
      model.output(),
      model.TeacherForce(kernels, batch.sources, encoded, inputs));
  Losses losses{
      .translation = CrossEntropy(logits, batch.labels, options.label_smoothing)
                         .div(tokens),
      .rtd = encoded.new_zeros({}),
      .dtp = encoded.new_zeros({})};

  // Equation 3, as binary cross-entropy that both encoder and classifier
  // minimise. The label is the drop mask, not "is <unk>".
  if (options.rtd_weight > 0) {
    const at::Tensor scores =  // [S, 1]
        at::linear(encoded, weights.at(kRtdWeight), weights.at(kRtdBias));
    const at::Tensor labels =
        scores.new_zeros(scores.sizes()).index_fill_(0, dropped, 1);
    losses.rtd = at::binary_cross_entropy_with_logits(scores, labels, {}, {},
                                                      at::Reduction::Sum)
                     .div(tokens);
  }

  // Equations 4 and 5, with the source embeddings as the prediction layer.
  if (options.dtp_weight > 0 && !batch.dropped_ids.empty()) {
    const at::Tensor scores =
        at::linear(encoded.index_select(0, dropped),
                   weights.at(EmbeddingName(config, "encoder")));
    losses.dtp = CrossEntropy(scores, batch.dropped_ids, 0).div(tokens);
  }

  // Equation 6.
  losses.total = losses.translation.add(losses.rtd, options.rtd_weight)
                     .add(losses.dtp, options.dtp_weight);
  return losses;
}

}  // namespace tokendrop
