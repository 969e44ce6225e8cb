#include "model/transformer/tensor_table.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_join.h"
#include "base/random.h"
#include "base/status.h"

namespace tokendrop {
namespace {

using Table = std::vector<TensorSpec>;

void AddStack(const ModelConfig& config, const std::string& stack, int layers,
              Table& table) {
  const int64_t width = config.width;
  const int64_t inner = config.feed_forward_width;
  const auto add_linear = [&](const std::string& name, int64_t out,
                              int64_t in) {
    table.push_back({name + ".weight", {out, in}, Initializer::kXavier});
    if (config.biases) table.push_back({name + ".bias", {out}});
  };
  const auto add_norm = [&](const std::string& name) {
    table.push_back({name + ".weight", {width}, Initializer::kOnes});
    if (config.biases) table.push_back({name + ".bias", {width}});
  };
  const auto add_attention = [&](const std::string& name) {
    for (const char* part : {".q_proj", ".k_proj", ".v_proj"})
      add_linear(name + part, config.AttentionWidth(), width);
    add_linear(name + ".out_proj", width, config.AttentionWidth());
    add_norm(name + "_layer_norm");
  };
  for (int i = 0; i < layers; ++i) {
    const std::string layer = LayerName(stack, i);
    add_attention(layer + ".self_attn");
    if (stack == "decoder") add_attention(layer + ".encoder_attn");
    add_linear(layer + ".fc1", inner, width);
    if (config.gated) add_linear(layer + ".gate", inner, width);
    add_linear(layer + ".fc2", width, inner);
    add_norm(layer + ".final_layer_norm");
  }
  if (config.norm == NormPlacement::kPre)
    add_norm("model." + stack + ".layer_norm");
  if (config.relative_buckets > 0) {
    table.push_back(
        {RelativeBiasName(stack), {config.relative_buckets, config.heads}});
  }
}

// Half of `buckets` hold one distance each, and the rest grow logarithmically.
// In floats, as transformers has it, since a rounding can decide.
int BucketOf(int distance, int buckets, int most_distance) {
  const int exact = buckets / 2;
  if (distance < exact) return distance;
  const float share =
      std::log(static_cast<float>(distance) / static_cast<float>(exact)) /
      static_cast<float>(std::log(static_cast<double>(most_distance) / exact));
  return std::min(
      buckets - 1,
      exact + static_cast<int>(share * static_cast<float>(buckets - exact)));
}

}  // namespace

std::string EmbeddingName(const ModelConfig& config, const std::string& stack) {
  return config.joint_vocabulary ? "model.shared.weight"
                                 : "model." + stack + ".embed_tokens.weight";
}

std::string LayerName(const std::string& stack, int layer) {
  return absl::StrCat("model.", stack, ".layers.", layer);
}

std::string RelativeBiasName(const std::string& stack) {
  return "model." + stack + ".relative_bias.weight";
}

std::string OutputName(const ModelConfig& config) {
  return config.tied_output ? EmbeddingName(config, "decoder")
                            : "lm_head.weight";
}

Table TensorTable(const ModelConfig& config) {
  Table table = {{EmbeddingName(config, "encoder"),
                  {config.source_vocabulary_size, config.width},
                  Initializer::kEmbedding}};
  if (!config.joint_vocabulary) {
    table.push_back({EmbeddingName(config, "decoder"),
                     {config.target_vocabulary_size, config.width},
                     Initializer::kEmbedding});
  }
  AddStack(config, "encoder", config.encoder_layers, table);
  AddStack(config, "decoder", config.decoder_layers, table);
  if (!config.tied_output) {
    table.push_back({OutputName(config),
                     {config.target_vocabulary_size, config.width},
                     Initializer::kEmbedding});
  }
  table.push_back({kOutputBias, {1, config.target_vocabulary_size}});
  return table;
}

HostTensors InitialTensors(const Table& table, uint64_t seed) {
  Random random(seed);
  HostTensors tensors;
  for (const TensorSpec& spec : table) {
    const Initializer kind = spec.initializer;
    std::vector<float> values(ValueCount(spec.shape),
                              kind == Initializer::kOnes ? 1 : 0);
    if (kind == Initializer::kXavier || kind == Initializer::kEmbedding) {
      const auto out = static_cast<double>(spec.shape[0]);
      const auto in = static_cast<double>(spec.shape[1]);
      // Embeddings are multiplied by sqrt(width), which gives them variance 1.
      const double variance =
          kind == Initializer::kXavier ? 2 / (in + out) : 1 / in;
      const double bound = std::sqrt(3 * variance);
      for (float& value : values) {
        value = static_cast<float>(bound * (2 * random.Uniform() - 1));
      }
    }
    tensors[spec.name] = {.shape = spec.shape, .values = std::move(values)};
  }
  return tensors;
}

HostTensor PositionTable(const ModelConfig& config) {
  const int half = config.width / 2;
  HostTensor table{.shape = {config.max_positions, config.width}};
  table.values.resize(ValueCount(table.shape));
  if (config.relative_buckets > 0) return table;
  const int first = config.fairseq_positions ? 2 : 0;
  const double steps = config.fairseq_positions ? std::max(half - 1, 1) : half;
  for (int i = 0; i < half; ++i) {
    const double frequency = std::pow(10000.0, -i / steps);
    for (int position = 0; position < config.max_positions; ++position) {
      float* row = &table.values[position * config.width];
      row[i] = static_cast<float>(std::sin((first + position) * frequency));
      row[half + i] =
          static_cast<float>(std::cos((first + position) * frequency));
    }
  }
  return table;
}

std::vector<int32_t> RelativeBuckets(const ModelConfig& config,
                                     const std::string& stack) {
  // The encoder gives half of its buckets to the keys after a query.
  const bool both_ways = stack == "encoder";
  const int buckets = config.relative_buckets / (both_ways ? 2 : 1);
  std::vector<int32_t> all;
  for (int offset = -config.max_positions; offset <= config.max_positions;
       ++offset) {
    all.push_back(
        BucketOf(std::abs(offset), buckets, config.relative_distance) +
        (both_ways && offset > 0 ? buckets : 0));
  }
  return all;
}

std::vector<float> SpreadBias(const HostTensor& bias,
                              absl::Span<const int32_t> buckets) {
  const int64_t heads = bias.shape[1];
  std::vector<float> spread;
  for (int64_t head = 0; head < heads; ++head) {
    for (const int32_t bucket : buckets)
      spread.push_back(bias.values[bucket * heads + head]);
  }
  return spread;
}

absl::Status CheckShapes(const Table& table, const Shapes& shapes) {
  for (const TensorSpec& spec : table) {
    const auto found = shapes.find(spec.name);
    if (found == shapes.end()) {
      return Invalid("tensor ", spec.name, " is missing");
    }
    if (found->second != spec.shape) {
      return Invalid("tensor ", spec.name, " has shape [",
                     absl::StrJoin(found->second, ", "),
                     "] but the architecture needs [",
                     absl::StrJoin(spec.shape, ", "), "]");
    }
  }
  for (const auto& [name, shape] : shapes) {
    if (std::ranges::find(table, name, &TensorSpec::name) == table.end()) {
      return Invalid("tensor ", name, " is not part of the architecture");
    }
  }
  return absl::OkStatus();
}

absl::Status CheckFinite(const std::string& name,
                         absl::Span<const float> values) {
  if (std::ranges::all_of(values, [](float x) { return std::isfinite(x); })) {
    return absl::OkStatus();
  }
  return Invalid("tensor ", name, " holds a NaN or infinite value");
}

absl::Status CheckTensors(const Table& table, const HostTensors& tensors) {
  Shapes shapes;
  for (const auto& [name, tensor] : tensors) {
    shapes[name] = tensor.shape;
    TD_RETURN_IF_ERROR(CheckFinite(name, tensor.values));
  }
  return CheckShapes(table, shapes);
}

}  // namespace tokendrop
