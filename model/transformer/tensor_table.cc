#include "model/transformer/tensor_table.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_join.h"
#include "core/random.h"
#include "core/status.h"

namespace tokendrop {
namespace {

using Table = std::vector<TensorSpec>;

void AddLinear(const std::string& name, int64_t out, int64_t in, Table& table) {
  table.push_back({name + ".weight", {out, in}, Initializer::kXavier});
  table.push_back({name + ".bias", {out}});
}

void AddNorm(const std::string& name, int64_t width, Table& table) {
  table.push_back({name + ".weight", {width}, Initializer::kOnes});
  table.push_back({name + ".bias", {width}});
}

void AddAttention(const std::string& name, int64_t width, Table& table) {
  for (const char* part : {".q_proj", ".k_proj", ".v_proj", ".out_proj"}) {
    AddLinear(name + part, width, width, table);
  }
  AddNorm(name + "_layer_norm", width, table);
}

void AddStack(const ModelConfig& config, const std::string& stack, int layers,
              Table& table) {
  const int64_t width = config.width;
  for (int i = 0; i < layers; ++i) {
    const std::string layer = LayerName(stack, i);
    AddAttention(layer + ".self_attn", width, table);
    if (stack == "decoder") AddAttention(layer + ".encoder_attn", width, table);
    AddLinear(layer + ".fc1", config.feed_forward_width, width, table);
    AddLinear(layer + ".fc2", width, config.feed_forward_width, table);
    AddNorm(layer + ".final_layer_norm", width, table);
  }
  if (config.norm == NormPlacement::kPre) {
    AddNorm("model." + stack + ".layer_norm", width, table);
  }
}

}  // namespace

std::string EmbeddingName(const ModelConfig& config, const std::string& stack) {
  return config.joint_vocabulary ? "model.shared.weight"
                                 : "model." + stack + ".embed_tokens.weight";
}

std::string LayerName(const std::string& stack, int layer) {
  return absl::StrCat("model.", stack, ".layers.", layer);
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
  for (int i = 0; i < half; ++i) {
    const double frequency = std::pow(10000.0, -static_cast<double>(i) / half);
    for (int position = 0; position < config.max_positions; ++position) {
      float* row = &table.values[position * config.width];
      row[i] = static_cast<float>(std::sin(position * frequency));
      row[half + i] = static_cast<float>(std::cos(position * frequency));
    }
  }
  return table;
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
