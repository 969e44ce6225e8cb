#include "model/transformer.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/dropout.h>
#include <ATen/ops/embedding.h>

#include <cmath>

#include "model/tensor_table.h"

namespace tokendrop {
namespace {

Affine Find(const Tensors& weights, const std::string& name) {
  return {.weight = weights.at(name + ".weight"),
          .bias = weights.at(name + ".bias")};
}

// Sines in the first half of the width and cosines in the second, as in Marian.
at::Tensor PositionTable(const ModelConfig& config, const at::Tensor& like) {
  const at::TensorOptions options =
      at::device(like.device()).dtype(at::kDouble);
  const at::Tensor frequencies = at::arange(0, config.width, 2, options)
                                     .mul(-std::log(10000.0) / config.width)
                                     .exp();
  const at::Tensor angles =
      at::arange(config.max_positions, options).outer(frequencies);
  return at::cat({angles.sin(), angles.cos()}, 1).to(like.scalar_type());
}

}  // namespace

Transformer::Transformer(const ModelConfig& config, const Tensors& weights,
                         const Kernels& kernels, double dropout)
    : config_(config),
      kernels_(&kernels),
      dropout_(dropout),
      encoder_(MakeStack(weights, "encoder", config.encoder_layers)),
      decoder_(MakeStack(weights, "decoder", config.decoder_layers)),
      output_(kernels.Pack({.weight = decoder_.embedding,
                            .bias = weights.at("final_logits_bias").view(-1)})),
      positions_(PositionTable(config, decoder_.embedding)) {}

Transformer::Stack Transformer::MakeStack(const Tensors& weights,
                                          const std::string& name,
                                          int layers) const {
  const auto linear = [&](const std::string& layer) {
    return kernels_->Pack(Find(weights, layer));
  };
  const auto attention = [&](const std::string& prefix) {
    const Affine key = Find(weights, prefix + ".k_proj");
    const Affine value = Find(weights, prefix + ".v_proj");
    return AttentionWeights{.norm = Find(weights, prefix + "_layer_norm"),
                            .query = linear(prefix + ".q_proj"),
                            .key_value = kernels_->Pack(
                                {.weight = at::cat({key.weight, value.weight}),
                                 .bias = at::cat({key.bias, value.bias})}),
                            .output = linear(prefix + ".out_proj")};
  };
  Stack stack{.embedding = weights.at(EmbeddingName(config_, name))};
  for (int i = 0; i < layers; ++i) {
    const std::string prefix = LayerName(name, i);
    stack.layers.push_back({.self = attention(prefix + ".self_attn"),
                            .cross = name == "decoder"
                                         ? attention(prefix + ".encoder_attn")
                                         : AttentionWeights{},
                            .norm = Find(weights, prefix + ".final_layer_norm"),
                            .expand = linear(prefix + ".fc1"),
                            .contract = linear(prefix + ".fc2")});
  }
  if (config_.norm == NormPlacement::kPre) {
    stack.norm = Find(weights, "model." + name + ".layer_norm");
  }
  return stack;
}

at::Tensor Transformer::Embed(const Stack& stack, absl::Span<const TokenId> ids,
                              absl::Span<const int32_t> positions) const {
  const at::Tensor rows = IndexTensor(ids, device());
  const at::Tensor x =
      at::embedding(stack.embedding, rows.clamp_min(0))
          .masked_fill_(rows.eq(kZeroVector).unsqueeze(1), 0)
          .mul_(std::sqrt(config_.width))
          .add_(positions_.index_select(0, IndexTensor(positions, device())));
  return at::dropout(x, dropout_, /*train=*/true);
}

at::Tensor Transformer::Project(const at::Tensor& x,
                                const Affine& layer) const {
  return kernels_->Linear(x, layer, Activation::kNone, {});
}

// x + Dropout(output(body(x))), normalised before the body or after the sum.
template <typename Body>
at::Tensor Transformer::Residual(const at::Tensor& x, const Affine& norm,
                                 const Affine& output, Body body) const {
  const bool pre_norm = config_.norm == NormPlacement::kPre;
  const at::Tensor inner = body(pre_norm ? kernels_->Normalize(x, norm) : x);
  const at::Tensor sum =
      dropout_ > 0
          ? at::dropout(Project(inner, output), dropout_, /*train=*/true).add(x)
          : kernels_->Linear(inner, output, Activation::kNone, x);
  return pre_norm ? sum : kernels_->Normalize(sum, norm);
}

at::Tensor Transformer::FeedForward(const at::Tensor& x,
                                    const Layer& layer) const {
  return Residual(x, layer.norm, layer.contract, [&](const at::Tensor& h) {
    return kernels_->Linear(h, layer.expand, config_.activation, {});
  });
}

at::Tensor Transformer::Finish(const at::Tensor& x, const Stack& stack) const {
  return config_.norm == NormPlacement::kPre
             ? kernels_->Normalize(x, stack.norm)
             : x;
}

Attention Transformer::Plan(const AttentionPlan& plan) const {
  return kernels_->PlanAttention(plan, config_.heads, device());
}

at::Tensor Transformer::Encode(const Sequences& sources) const {
  const auto plan = AttentionPlan::Between(sources, sources, /*causal=*/false);
  const Attention attend = Plan(plan);
  at::Tensor x = Embed(encoder_, sources.ids, sources.Positions());
  for (const Layer& layer : encoder_.layers) {
    const AttentionWeights& self = layer.self;
    x = Residual(x, self.norm, self.output, [&](const at::Tensor& h) {
      return attend(Project(h, self.query), Project(h, self.key_value));
    });
    x = FeedForward(x, layer);
  }
  return Finish(x, encoder_);
}

at::Tensor Transformer::SourceKeys(int layer, const at::Tensor& encoded) const {
  return Project(encoded, decoder_.layers[layer].cross.key_value);
}

at::Tensor Transformer::Decode(absl::Span<const TokenId> ids,
                               absl::Span<const int32_t> positions,
                               const DecoderContext& context) const {
  at::Tensor x = Embed(decoder_, ids, positions);
  for (int i = 0; i < config_.decoder_layers; ++i) {
    const Layer& layer = decoder_.layers[i];
    const AttentionWeights& self = layer.self;
    const AttentionWeights& cross = layer.cross;
    x = Residual(x, self.norm, self.output, [&](const at::Tensor& h) {
      return context.attend_to_history(i, Project(h, self.query),
                                       Project(h, self.key_value));
    });
    x = Residual(x, cross.norm, cross.output, [&](const at::Tensor& h) {
      return context.attend_to_source(i, Project(h, cross.query));
    });
    x = FeedForward(x, layer);
  }
  return Finish(x, decoder_);
}

at::Tensor Transformer::TeacherForce(const Sequences& sources,
                                     const at::Tensor& encoded,
                                     const Sequences& inputs) const {
  const auto history = AttentionPlan::Between(inputs, inputs, /*causal=*/true);
  const auto source = AttentionPlan::Between(inputs, sources, /*causal=*/false);
  const Attention to_history = Plan(history);
  const Attention to_source = Plan(source);
  return Decode(
      inputs.ids, inputs.Positions(),
      {.attend_to_history =
           [&](int, const at::Tensor& queries, const at::Tensor& keys) {
             return to_history(queries, keys);
           },
       .attend_to_source =
           [&](int layer, const at::Tensor& queries) {
             return to_source(queries, SourceKeys(layer, encoded));
           }});
}

at::Tensor Transformer::Logits(const at::Tensor& decoded) const {
  return Project(decoded, output_);
}

}  // namespace tokendrop
