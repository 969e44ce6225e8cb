#include "train/learner/objectives.h"

#include <ATen/Context.h>
#include <ATen/ops/binary_cross_entropy_with_logits.h>
#include <ATen/ops/kl_div.h>
#include <ATen/ops/linear.h>
#include <c10/core/GradMode.h>

#include "model/transformer/transformer.h"
#include "train/kernels/fused_kernels.h"
#include "train/kernels/plain_kernels.h"
#include "train/learner/learner.h"

namespace tokendrop {
namespace {

// The frozen model's decoder outputs [T, D] for the clean sources.
// `make_kernels(dropout)` gives a set of kernels.
template <typename MakeKernels>
at::Tensor Teach(MakeKernels make_kernels, const ModelConfig& config,
                 FrozenModel* frozen, const TrainingBatch& batch) {
  const c10::NoGradGuard no_gradients;
  const Tensors no_adapter;
  auto kernels = make_kernels(0);
  const Transformer<decltype(kernels)> model(
      config, TrainedWeights(no_adapter, frozen));
  return model.TeacherForce(kernels, batch.clean_sources,
                            model.Encode(kernels, batch.clean_sources),
                            batch.inputs);
}

// The Kullback-Leibler divergence of the student's predictions from the
// teacher's, both over `shortlist`, summed over the decoders' outputs [T, D].
at::Tensor PredictionLoss(const TrainedLayer& output, const at::Tensor& student,
                          const at::Tensor& teacher,
                          absl::Span<const TokenId> shortlist) {
  const at::Tensor ids = IndexTensor(shortlist, student.device());
  const at::Tensor weight = output.weight.index_select(0, ids);
  const at::Tensor bias = output.bias.index_select(0, ids);
  const auto predict = [&](const at::Tensor& x) {
    return at::linear(x, weight, bias).log_softmax(1, at::kFloat);
  };
  return at::kl_div(predict(student), predict(teacher), at::Reduction::Sum,
                    /*log_target=*/true);
}

template <typename MakeKernels>
Losses Compute(MakeKernels make_kernels, const ModelConfig& config,
               const Tensors& weights, const TrainingBatch& batch,
               const LossOptions& options, const PassOptions& pass) {
  FrozenModel* frozen = pass.frozen;
  const at::Tensor teacher = options.has_teacher()
                                 ? Teach(make_kernels, config, frozen, batch)
                                 : at::Tensor();
  auto kernels = make_kernels(pass.dropout);
  Tensors used = weights;
  if (!config.output_bias && frozen == nullptr)
    used[kOutputBias] = used[kOutputBias].detach();
  const TrainedWeights loader(used, frozen);
  const Transformer<decltype(kernels)> model(config, loader);
  const at::Tensor encoded = model.Encode(kernels, batch.sources);  // [S, D]
  const at::Tensor dropped = IndexTensor(batch.dropped_rows, encoded.device());

  const at::Tensor decoded =
      model.TeacherForce(kernels, batch.sources, encoded, batch.inputs);
  const at::Tensor zero = encoded.new_zeros({}, at::kFloat);
  Losses losses{zero, zero, zero, zero};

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

  if (options.has_teacher()) {
    losses.prediction =
        PredictionLoss(model.output(), decoded, teacher, batch.shortlist);
  }

  // Equation 6, and the teacher's term.
  losses.total = losses.translation.mul(options.translation_weight)
                     .add(losses.rtd, options.rtd_weight)
                     .add(losses.dtp, options.dtp_weight)
                     .add(losses.prediction, options.prediction_weight);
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
