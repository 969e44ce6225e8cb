#include "train/learner/objectives.h"

#include <ATen/Context.h>
#include <ATen/ops/binary_cross_entropy_with_logits.h>
#include <ATen/ops/linear.h>
#include <c10/core/GradMode.h>

#include "model/transformer/transformer.h"
#include "train/kernels/fused_kernels.h"
#include "train/kernels/plain_kernels.h"
#include "train/learner/learner.h"
#include "train/learner/teacher_losses.h"

namespace tokendrop {
namespace {

struct Outputs {
  at::Tensor encoded;  // [S, D]
  at::Tensor decoded;  // [T, D], if it is needed.
};

// `make_kernels(dropout)` gives a set of kernels.
template <typename MakeKernels>
Outputs Teach(MakeKernels make_kernels, const ModelConfig& config,
              FrozenModel* frozen, const TrainingBatch& batch, bool decodes) {
  const c10::NoGradGuard no_gradients;
  const Tensors no_adapter;
  auto kernels = make_kernels(0);
  const Transformer<decltype(kernels)> model(
      config, TrainedWeights(no_adapter, frozen));
  Outputs outputs{.encoded = model.Encode(kernels, batch.clean_sources)};
  if (decodes) {
    outputs.decoded = model.TeacherForce(kernels, batch.clean_sources,
                                         outputs.encoded, batch.inputs);
  }
  return outputs;
}

template <typename MakeKernels>
Losses Compute(MakeKernels make_kernels, const ModelConfig& config,
               const Tensors& weights, const TrainingBatch& batch,
               const LossOptions& options, const PassOptions& pass) {
  FrozenModel* frozen = pass.frozen;
  const Outputs teacher = options.has_teacher()
                              ? Teach(make_kernels, config, frozen, batch,
                                      options.prediction_weight > 0)
                              : Outputs();
  auto kernels = make_kernels(pass.dropout);
  Tensors used = weights;
  if (!config.output_bias && frozen == nullptr)
    used[kOutputBias] = used[kOutputBias].detach();
  const TrainedWeights loader(used, frozen);
  const Transformer<decltype(kernels)> model(config, loader);
  const at::Tensor encoded = model.Encode(kernels, batch.sources);  // [S, D]
  const at::Tensor dropped = IndexTensor(batch.dropped_rows, encoded.device());

  const at::Tensor decoded =
      options.translation_weight > 0 || options.prediction_weight > 0
          ? model.TeacherForce(kernels, batch.sources, encoded, batch.inputs)
          : at::Tensor();
  const at::Tensor zero = encoded.new_zeros({}, at::kFloat);
  Losses losses{zero, zero, zero, zero, zero};

  // Equation 2.
  if (options.translation_weight > 0) {
    losses.translation = kernels.CrossEntropy(
        model.output(), decoded, batch.labels, options.label_smoothing);
  }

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

  if (options.prediction_weight > 0) {
    losses.prediction = PredictionLoss(model.output(), decoded, teacher.decoded,
                                       batch.shortlist);
  }
  if (options.state_weight > 0)
    losses.state = StateLoss(encoded, teacher.encoded, batch);

  // Equation 6, and the teacher's two.
  losses.total = losses.translation.mul(options.translation_weight)
                     .add(losses.rtd, options.rtd_weight)
                     .add(losses.dtp, options.dtp_weight)
                     .add(losses.prediction, options.prediction_weight)
                     .add(losses.state, options.state_weight);
  return losses;
}

}  // namespace

Losses ComputeLosses(const ModelConfig& config, const Tensors& weights,
                     const TrainingBatch& batch, const LossOptions& options,
                     const PassOptions& pass) {
  ModelConfig shortened = config;  // Spares computing positions never used.
  shortened.max_positions = batch.Longest();
  const auto fused = [&](double dropout) {
    return FusedKernels(shortened, dropout, pass.seed, pass.bf16);
  };
  if (pass.fused) return Compute(fused, config, weights, batch, options, pass);
  const auto plain = [&](double dropout) {
    return PlainKernels(shortened, weights.at(kRtdBias).device(), dropout);
  };
  at::manual_seed(pass.seed);
  return Compute(plain, config, weights, batch, options, pass);
}

}  // namespace tokendrop
