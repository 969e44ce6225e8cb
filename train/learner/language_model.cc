#include "train/learner/language_model.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/linear.h>

#include <algorithm>
#include <numeric>
#include <string>

namespace tokendrop {
namespace {

std::string Prefix(PairSide side) {
  return side == PairSide::kSource ? "lm.source." : "lm.target.";
}

// One direction is the encoder of a model whose decoder has no layers.
ModelConfig StackConfig(const ModelConfig& config) {
  return {.width = config.width,
          .feed_forward_width = config.feed_forward_width,
          .heads = config.heads,
          .encoder_layers = config.encoder_layers,
          .decoder_layers = 0,
          .scale_embeddings = config.scale_embeddings,
          .head_width = config.head_width};
}

bool IsInStack(const TensorSpec& spec) {
  return spec.name.starts_with("model.encoder.");
}

Tensors StackWeights(const ModelConfig& stack, const Tensors& weights,
                     const std::string& prefix, const at::Tensor& embeddings) {
  Tensors result = {{EmbeddingName(stack, "encoder"), embeddings}};
  for (const TensorSpec& spec : TensorTable(stack)) {
    if (result.contains(spec.name)) continue;
    result[spec.name] = IsInStack(spec) ? weights.at(prefix + spec.name)
                                        : embeddings.new_zeros(spec.shape);
  }
  return result;
}

// Each sentence's rows from last to first. The order is its own inverse.
std::vector<int32_t> ReversedRows(const Sequences& sentences) {
  std::vector<int32_t> rows(sentences.ids.size());
  std::iota(rows.begin(), rows.end(), 0);
  for (int i = 0; i < sentences.size(); ++i) {
    std::reverse(rows.begin() + sentences.offsets[i],
                 rows.begin() + sentences.offsets[i + 1]);
  }
  return rows;
}

// Moves each token one row on, so that no row sees its own.
Sequences Shifted(const Sequences& sentences) {
  Sequences shifted;
  for (int i = 0; i < sentences.size(); ++i) {
    shifted.ids.push_back(kZeroVector);
    shifted.Add(sentences[i].first(sentences[i].size() - 1));
  }
  return shifted;
}

}  // namespace

std::vector<TensorSpec> LanguageModelTable(const ModelConfig& config) {
  const int64_t width = config.width;
  std::vector<TensorSpec> table;
  for (const PairSide side : {PairSide::kSource, PairSide::kTarget}) {
    for (const char* direction : {"forward.", "backward."}) {
      for (const TensorSpec& spec : TensorTable(StackConfig(config))) {
        if (!IsInStack(spec)) continue;
        table.push_back({Prefix(side) + direction + spec.name, spec.shape,
                         spec.initializer});
      }
    }
    table.push_back({Prefix(side) + "join.weight",
                     {width, 2 * width},
                     Initializer::kXavier});
    table.push_back({Prefix(side) + "join.bias", {width}});
  }
  return table;
}

WordGuesses GuessWords(const ModelConfig& config, const Tensors& weights,
                       PairSide side, const Sequences& sentences, int longest,
                       const PassOptions& pass) {
  const ModelConfig stack = StackConfig(config);
  const std::string prefix = Prefix(side);
  const at::Tensor& embeddings = weights.at(
      EmbeddingName(config, side == PairSide::kSource ? "encoder" : "decoder"));
  const auto make = [&](const char* direction, uint64_t key) {
    return Network::Create(
        stack, StackWeights(stack, weights, prefix + direction, embeddings),
        longest, pass.Another(key));
  };
  const std::vector<int32_t> order = ReversedRows(sentences);
  Sequences reversed = sentences;
  for (size_t row = 0; row < order.size(); ++row)
    reversed.ids[row] = sentences.ids[order[row]];

  const auto forward = make("forward.", 0);
  const at::Tensor before = forward->EncodeCausally(Shifted(sentences));
  const at::Tensor after =
      make("backward.", 1)
          ->EncodeCausally(Shifted(reversed))
          .index_select(0, IndexTensor(order, embeddings.device()));
  const at::Tensor states = at::linear(at::cat({before, after}, 1),
                                       weights.at(prefix + "join.weight"),
                                       weights.at(prefix + "join.bias"));
  return {.states = states,
          .loss = forward->CrossEntropy({.weight = embeddings}, states,
                                        sentences.ids, 0)};
}

}  // namespace tokendrop
