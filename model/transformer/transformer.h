#ifndef TOKENDROP_MODEL_TRANSFORMER_TRANSFORMER_H_
#define TOKENDROP_MODEL_TRANSFORMER_TRANSFORMER_H_

#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "model/transformer/config.h"
#include "model/transformer/kernels.h"
#include "model/transformer/rows.h"
#include "model/transformer/tensor_table.h"

namespace tokendrop {

// The Transformer of Vaswani et al. (2017), for training and for decoding.
// Immutable, so threads may share it, each with kernels of its own.
//
// Shapes: S source tokens, T target tokens, D width.
template <Kernels Set>
class Transformer {
 public:
  using Matrix = typename Set::Matrix;
  using Linear = typename Set::Linear;
  using Norm = typename Set::Norm;
  using Bias = typename Set::Bias;

  // `weights` loads the tensors of TensorTable(config) as the kernels want
  // them.
  template <typename Weights>
  Transformer(const ModelConfig& config, Weights&& weights) : config_(config) {
    // In the table's order, which is that of the model's hash.
    const auto load = [&](const std::string& name) {
      if (name != OutputName(config)) return weights.LoadLinear({{name}});
      return output_ = weights.LoadLinear({{name, kOutputBias}});
    };
    encoder_.embedding = load(EmbeddingName(config, "encoder"));
    decoder_.embedding = config.joint_vocabulary
                             ? encoder_.embedding
                             : load(EmbeddingName(config, "decoder"));
    LoadStack(weights, "encoder", config.encoder_layers, encoder_);
    LoadStack(weights, "decoder", config.decoder_layers, decoder_);
    if (!config.tied_output) load(OutputName(config));
  }

  Matrix Encode(Set& kernels, const Sequences& sources) const  // [S, D]
    requires HostIndexedKernels<Set>
  {
    const auto plan =
        AttentionPlan::Between(sources, sources, /*causal=*/false);
    return Encode(kernels, Embedder(kernels, sources),
                  kernels.Plan(plan, encoder_bias()));
  }

  // For rows that are on a GPU already: `embed(table)` gives their embeddings,
  // and `attend(queries, keys and values)` their attention to each other.
  template <typename Embed, typename Attend>
  Matrix Encode(Set& kernels, const Embed& embed, const Attend& attend) const {
    Matrix x = embed(encoder_.embedding);
    for (const Layer& layer : encoder_.layers) {
      const AttentionWeights& self = layer.self;
      x = Residual(kernels, x, self.sublayer, [&](const Matrix& h) {
        return attend(kernels.Apply(self.query, h),
                      kernels.Apply(self.key_value, h));
      });
      x = FeedForward(kernels, x, layer);
    }
    return Finish(kernels, std::move(x), encoder_);
  }

  // The keys and values [S, 2D] that decoder layer `layer` sees of the source.
  Matrix SourceKeys(Set& kernels, int layer, const Matrix& encoded) const {
    return kernels.Apply(decoder_.layers[layer].cross.key_value, encoded);
  }

  // Training has keys and values at hand and search keeps them in a cache, so
  // the caller attends: `to_history(layer, queries, new keys and values)` and
  // `to_source(layer, queries)`. `embed` is as for Encode.
  template <typename Embed, typename ToHistory, typename ToSource>
  Matrix Decode(Set& kernels, const Embed& embed, ToHistory to_history,
                ToSource to_source) const {  // [T, D]
    Matrix x = embed(decoder_.embedding);
    for (int i = 0; i < config_.decoder_layers; ++i) {
      const Layer& layer = decoder_.layers[i];
      x = Residual(kernels, x, layer.self.sublayer, [&](const Matrix& h) {
        return to_history(i, kernels.Apply(layer.self.query, h),
                          kernels.Apply(layer.self.key_value, h));
      });
      x = Residual(kernels, x, layer.cross.sublayer, [&](const Matrix& h) {
        return to_source(i, kernels.Apply(layer.cross.query, h));
      });
      x = FeedForward(kernels, x, layer);
    }
    return Finish(kernels, std::move(x), decoder_);
  }

  // Decodes whole sequences at once, each token seeing only those before it.
  Matrix TeacherForce(Set& kernels, const Sequences& sources,
                      const Matrix& encoded,
                      const Sequences& inputs) const  // [T, D]
    requires HostIndexedKernels<Set>
  {
    const auto history =
        AttentionPlan::Between(inputs, inputs, /*causal=*/true);
    const auto source =
        AttentionPlan::Between(inputs, sources, /*causal=*/false);
    const auto to_history = kernels.Plan(history, decoder_bias());
    const auto to_source = kernels.Plan(source);
    return Decode(
        kernels, Embedder(kernels, inputs),
        [&](int, const Matrix& queries, const Matrix& keys) {
          return to_history(queries, keys);
        },
        [&](int layer, const Matrix& queries) {
          return to_source(queries, SourceKeys(kernels, layer, encoded));
        });
  }

  // Turns the decoder's output into logits.
  const Linear& output() const { return output_; }

  // For self-attention. They are empty unless positions are relative.
  const Bias& encoder_bias() const { return encoder_.bias; }
  const Bias& decoder_bias() const { return decoder_.bias; }

  const ModelConfig& config() const { return config_; }

 private:
  // What attention and feed-forward sublayers have in common.
  struct Sublayer {
    Norm norm;
    Linear output;
  };
  struct AttentionWeights {
    Linear query;
    Linear key_value;
    Sublayer sublayer;
  };
  struct Layer {
    AttentionWeights self;
    AttentionWeights cross;  // In the decoder only.
    Linear expand;
    Linear gate;  // If the model is gated.
    Sublayer feed_forward;
  };
  struct Stack {
    Linear embedding;
    std::vector<Layer> layers;
    Norm norm;  // With pre-norm only.
    Bias bias;
  };

  template <typename Weights>
  void LoadStack(Weights& weights, const std::string& name, int layers,
                 Stack& stack) const {
    const auto of = [this](const std::string& layer, float scale = 1) {
      return AffineNames{layer + ".weight",
                         config_.biases ? layer + ".bias" : "", scale};
    };
    const auto attention = [&](const std::string& prefix) {
      return AttentionWeights{
          .query = weights.LoadLinear({of(prefix + ".q_proj")}),
          .key_value = weights.LoadLinear(
              {of(prefix + ".k_proj"), of(prefix + ".v_proj")}),
          .sublayer = {weights.LoadNorm(of(prefix + "_layer_norm")),
                       weights.LoadLinear({of(prefix + ".out_proj")})}};
    };
    for (int i = 0; i < layers; ++i) {
      const std::string prefix = LayerName(name, i);
      stack.layers.push_back(
          {.self = attention(prefix + ".self_attn"),
           .cross = name == "decoder" ? attention(prefix + ".encoder_attn")
                                      : AttentionWeights{},
           .expand = weights.LoadLinear({of(prefix + ".fc1")}),
           .gate = config_.gated ? weights.LoadLinear({of(prefix + ".gate")})
                                 : Linear{},
           .feed_forward = {weights.LoadNorm(of(prefix + ".final_layer_norm")),
                            weights.LoadLinear({of(prefix + ".fc2")})}});
    }
    const float scale = config_.scale_output && name == "decoder"
                            ? 1 / std::sqrt(static_cast<float>(config_.width))
                            : 1;
    if (pre_norm())
      stack.norm = weights.LoadNorm(of("model." + name + ".layer_norm", scale));
    if (config_.relative_buckets > 0) {
      stack.bias = weights.LoadBias(RelativeBiasName(name),
                                    RelativeBuckets(config_, name));
    }
  }

  static auto Embedder(Set& kernels, const Sequences& sequences) {
    return [&](const Linear& table) {
      return kernels.Embed(table, sequences.ids, sequences.Positions());
    };
  }

  bool pre_norm() const { return config_.norm == NormPlacement::kPre; }

  // x + Dropout(output(body(x))), normalised before the body or after the sum.
  template <typename Body>
  Matrix Residual(Set& kernels, const Matrix& x, const Sublayer& sublayer,
                  Body body) const {
    if (pre_norm()) {
      return kernels.ApplyAndAdd(sublayer.output,
                                 body(kernels.Normalize(sublayer.norm, x)), x);
    }
    return kernels.Normalize(sublayer.norm,
                             kernels.ApplyAndAdd(sublayer.output, body(x), x));
  }

  Matrix FeedForward(Set& kernels, const Matrix& x, const Layer& layer) const {
    return Residual(kernels, x, layer.feed_forward, [&](const Matrix& h) {
      Matrix expanded = kernels.Apply(layer.expand, h, config_.activation);
      if (!config_.gated) return expanded;
      return kernels.Gate(expanded, kernels.Apply(layer.gate, h));
    });
  }

  Matrix Finish(Set& kernels, Matrix x, const Stack& stack) const {
    if (pre_norm()) return kernels.Normalize(stack.norm, x);
    return x;
  }

  ModelConfig config_;
  Stack encoder_;
  Stack decoder_;
  Linear output_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_TRANSFORMER_TRANSFORMER_H_
