#include "train/learner/objectives.h"

#include <ATen/ops/binary_cross_entropy_with_logits.h>
#include <ATen/ops/kl_div.h>
#include <ATen/ops/linear.h>
#include <c10/core/GradMode.h>

#include "train/data/row_sampling.h"
#include "train/learner/adversary.h"
#include "train/learner/learner.h"

// Shapes: S source tokens, T target tokens, D width.
namespace tokendrop {
namespace {

// Each has dropout of its own.
enum ExtraPass : uint8_t { kClean, kAttack, kAttacked };

at::Tensor Translate(Network& model, const Sequences& sources,
                     const Sequences& inputs) {  // [T, D]
  return model.Decode(sources, model.Encode(sources), inputs);
}

// The frozen model's decoder outputs [T, D] for the clean sources.
at::Tensor Teach(const ModelConfig& config, const TrainingBatch& batch,
                 const PassOptions& pass) {
  const c10::NoGradGuard no_gradients;
  const auto model = Network::CreateFixed(config, {}, batch.Longest(), pass);
  return Translate(*model, batch.clean_sources, batch.inputs);
}

// KL(p || q), summed over the rows, where `output` turns a decoder's outputs
// [T, D] into the logits of p and of q. The gradient goes through both.
at::Tensor Divergence(Network& model, const TrainedLayer& output,
                      const at::Tensor& p, const at::Tensor& q) {
  const auto predict = [&](const at::Tensor& x) {
    return model.Logits(output, x).log_softmax(1, at::kFloat);
  };
  return at::kl_div(predict(q), predict(p), at::Reduction::Sum,
                    /*log_target=*/true);
}

TrainedLayer Shortlisted(const TrainedLayer& output,
                         absl::Span<const TokenId> shortlist) {
  const at::Tensor ids = IndexTensor(shortlist, output.weight.device());
  return {.weight = output.weight.index_select(0, ids),
          .bias = output.bias.index_select(0, ids)};
}

// The losses that teach the encoder about the dropped tokens.
void AddDropLosses(Network& model, const Tensors& weights,
                   const TrainingBatch& batch, const at::Tensor& encoded,
                   const LossOptions& options, Losses& losses) {
  const at::Tensor dropped = IndexTensor(batch.dropped_rows, encoded.device());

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
    losses.dtp = model.CrossEntropy(model.Embeddings(PairSide::kSource),
                                    encoded.index_select(0, dropped),
                                    batch.dropped_ids, 0);
  }
}

}  // namespace

std::vector<float> Importance(const ModelConfig& config, const Tensors& weights,
                              const TrainingBatch& batch,
                              const PassOptions& pass) {
  const Sensitivity whole =
      Network::CreateFixed(config, weights, batch.Longest(), pass)
          ->Examine(UndroppedSources(batch), batch.clean_inputs, batch.labels,
                    PairSide::kSource, {});
  return ToHost(whole.gradient.norm(2, 1)).values;
}

Losses ComputeLosses(const ModelConfig& config, const Tensors& weights,
                     TrainingBatch batch, const LossOptions& options,
                     const PassOptions& pass) {
  if (options.drop_by == DropBy::kImportance && !batch.dropped_rows.empty())
    RedrawDrops(Importance(config, weights, batch, pass), batch);
  const at::Tensor teacher =
      options.has_teacher() ? Teach(config, batch, pass) : at::Tensor();
  const auto network = [&](const PassOptions& how) {
    return Network::Create(config, weights, batch.Longest(), how);
  };
  const auto model = network(pass);
  const auto label_loss = [&](const at::Tensor& decoded) {
    return model->CrossEntropy(model->output(), decoded, batch.labels,
                               options.label_smoothing);
  };
  const at::Tensor encoded = model->Encode(batch.sources);  // [S, D]
  const at::Tensor decoded =
      model->Decode(batch.sources, encoded, batch.inputs);
  Losses losses;
  for (at::Tensor* term : losses.All())
    *term = encoded.new_zeros({}, at::kFloat);

  // Equation 2.
  if (options.translation_weight > 0) losses.translation = label_loss(decoded);
  AddDropLosses(*model, weights, batch, encoded, options, losses);
  if (options.has_teacher()) {
    losses.prediction =
        Divergence(*model, Shortlisted(model->output(), batch.shortlist),
                   teacher, decoded);
  }
  if (options.consistency_weight > 0) {
    const at::Tensor clean = Translate(*network(pass.Another(kClean)),
                                       batch.clean_sources, batch.clean_inputs);
    losses.translation = losses.translation.add(label_loss(clean)).div(2);
    losses.consistency = Divergence(*model, model->output(), clean, decoded);
  }
  if (options.adversary.on) {
    const Attack attack = AttackPairs(config, weights, batch, options.adversary,
                                      pass.Another(kAttack));
    losses.language_models = attack.language_model_loss;
    losses.adversarial = label_loss(Translate(*network(pass.Another(kAttacked)),
                                              attack.sources, attack.inputs));
  }

  // Equation 6, and the terms that the paper lacks.
  losses.total = losses.translation.mul(options.translation_weight)
                     .add(losses.rtd, options.rtd_weight)
                     .add(losses.dtp, options.dtp_weight)
                     .add(losses.prediction, options.prediction_weight)
                     .add(losses.consistency, options.consistency_weight)
                     .add(losses.adversarial)
                     .add(losses.language_models);
  return losses;
}

}  // namespace tokendrop
