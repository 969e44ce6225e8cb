#include "train/learner/network.h"

#include <ATen/Context.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/stack.h>

#include <utility>
#include <vector>

#include "model/transformer/transformer.h"
#include "train/kernels/fused_kernels.h"
#include "train/kernels/plain_kernels.h"

namespace tokendrop {
namespace {

// With the marks in place of the values, attention gives its own weight on the
// marked rows. `keys` are [S, 2D], and the result is [T].
at::Tensor AttentionTo(const at::Tensor& marks,
                       const AtenKernels::Attention& attend,
                       const at::Tensor& queries, const at::Tensor& keys) {
  const at::Tensor only_keys = keys.detach().chunk(2, 1)[0];
  const at::Tensor values =
      marks.to(keys.dtype()).unsqueeze(1).expand_as(only_keys);
  return attend(queries.detach(), at::cat({only_keys, values}, 1))
      .mean(1, /*keepdim=*/false, at::kFloat);
}

template <typename Set>
class NetworkOn final : public Network {
 public:
  NetworkOn(Set kernels, const ModelConfig& config, Tensors weights,
            FrozenModel* frozen)
      : kernels_(std::move(kernels)),
        weights_(std::move(weights)),
        loader_(weights_, frozen),
        model_(config, loader_) {}

  at::Tensor Encode(const Sequences& sources) override {
    return model_.Encode(kernels_, sources);
  }

  at::Tensor EncodeCausally(const Sequences& sources) override {
    const auto plan = AttentionPlan::Between(sources, sources, /*causal=*/true);
    return model_.Encode(kernels_, Embedder(sources),
                         kernels_.Plan(plan, model_.encoder_bias()));
  }

  at::Tensor Decode(const Sequences& sources, const at::Tensor& encoded,
                    const Sequences& inputs) override {
    return model_.TeacherForce(kernels_, sources, encoded, inputs);
  }

  at::Tensor Logits(const TrainedLayer& layer, const at::Tensor& x) override {
    return kernels_.Logits(layer, x);
  }

  at::Tensor CrossEntropy(const TrainedLayer& layer, const at::Tensor& x,
                          absl::Span<const TokenId> labels,
                          double smoothing) override {
    return kernels_.CrossEntropy(layer, x, labels, smoothing);
  }

  Sensitivity Examine(const Sequences& sources, const Sequences& inputs,
                      absl::Span<const TokenId> labels, PairSide side,
                      const at::Tensor& marks) override {
    const auto within = AttentionPlan::Between(sources, sources, false);
    const auto history = AttentionPlan::Between(inputs, inputs, true);
    const auto across = AttentionPlan::Between(inputs, sources, false);
    const auto to_history = kernels_.Plan(history, model_.decoder_bias());
    const auto to_source = kernels_.Plan(across);

    at::Tensor watched;
    const at::Tensor encoded = model_.Encode(
        kernels_,
        Embedder(sources, side == PairSide::kSource ? &watched : nullptr),
        kernels_.Plan(within, model_.encoder_bias()));
    std::vector<at::Tensor> attention;
    const at::Tensor decoded = model_.Decode(
        kernels_,
        Embedder(inputs, side == PairSide::kTarget ? &watched : nullptr),
        [&](int, const at::Tensor& queries, const at::Tensor& keys) {
          return to_history(queries, keys);
        },
        [&](int layer, const at::Tensor& queries) {
          const at::Tensor keys = model_.SourceKeys(kernels_, layer, encoded);
          if (marks.defined())
            attention.push_back(AttentionTo(marks, to_source, queries, keys));
          return to_source(queries, keys);
        });
    CrossEntropy(output(), decoded, labels, 0).backward();
    return {.decoded = decoded.detach(),
            .gradient = watched.grad(),
            .attention =
                marks.defined() ? at::stack(attention).mean(0) : at::Tensor()};
  }

  const TrainedLayer& output() const override { return model_.output(); }

  TrainedLayer Embeddings(PairSide side) const override {
    TrainedLayer layer = loader_.LoadLinear({{EmbeddingName(
        model_.config(), side == PairSide::kSource ? "encoder" : "decoder")}});
    layer.bias.reset();  // A frozen output layer may be the same one.
    return layer;
  }

 private:
  // `watched`, if any, gets the embedded tokens, which then keep a gradient.
  auto Embedder(const Sequences& sequences, at::Tensor* watched = nullptr) {
    return [this, &sequences, watched](const TrainedLayer& table) {
      at::Tensor x =
          kernels_.Embed(table, sequences.ids, sequences.Positions());
      if (watched != nullptr) *watched = x.requires_grad_();
      return x;
    };
  }

  Set kernels_;
  Tensors weights_;
  TrainedWeights loader_;
  Transformer<Set> model_;
};

}  // namespace

std::unique_ptr<Network> Network::Create(const ModelConfig& config,
                                         const Tensors& weights, int longest,
                                         const PassOptions& pass) {
  ModelConfig shortened = config;  // Spares computing positions never used.
  shortened.max_positions = longest;
  Tensors used = weights;
  if (!config.output_bias && pass.frozen == nullptr)
    used[kOutputBias] = used[kOutputBias].detach();
  if (pass.fused) {
    return std::make_unique<NetworkOn<FusedKernels>>(
        FusedKernels(shortened, pass.dropout, pass.seed, pass.precision),
        config, std::move(used), pass.frozen);
  }
  const Tensors& all = pass.frozen != nullptr ? pass.frozen->tensors() : used;
  PlainKernels kernels(shortened, all.at(kOutputBias).device(), pass.dropout);
  at::manual_seed(pass.seed);
  return std::make_unique<NetworkOn<PlainKernels>>(
      std::move(kernels), config, std::move(used), pass.frozen);
}

std::unique_ptr<Network> Network::CreateFixed(const ModelConfig& config,
                                              Tensors weights, int longest,
                                              PassOptions pass) {
  for (auto& [name, weight] : weights) weight = weight.detach();
  pass.dropout = 0;
  return Create(config, weights, longest, pass);
}

}  // namespace tokendrop
