#ifndef TOKENDROP_MODEL_TRANSFORMER_TENSOR_TABLE_H_
#define TOKENDROP_MODEL_TRANSFORMER_TENSOR_TABLE_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "model/transformer/config.h"
#include "model/weights/host_tensor.h"

namespace tokendrop {

inline constexpr const char* kOutputBias = "final_logits_bias";

enum class Initializer : uint8_t { kZeros, kOnes, kXavier, kEmbedding };

struct TensorSpec {
  std::string name;
  std::vector<int64_t> shape;
  Initializer initializer = Initializer::kZeros;
};

// The tensors of a linear layer or of a layer normalisation.
struct AffineNames {
  std::string weight;
  std::string bias;  // Empty if there is none.
  float scale = 1;   // Of a norm's output.
};

// Every tensor of a model, under the names of Hugging Face's Marian models.
std::vector<TensorSpec> TensorTable(const ModelConfig& config);

// `stack` is "encoder" or "decoder".
std::string EmbeddingName(const ModelConfig& config, const std::string& stack);
std::string LayerName(const std::string& stack, int layer);
std::string RelativeBiasName(const std::string& stack);  // [buckets, heads]
std::string OutputName(const ModelConfig& config);

// The same for a seed on every platform and device.
HostTensors InitialTensors(const std::vector<TensorSpec>& table, uint64_t seed);

// [max_positions, width]: sines in the first half of the width and cosines in
// the second, as in Marian. It is computed, and so not among the tensors.
// It is all zeros for a model with relative positions.
HostTensor PositionTable(const ModelConfig& config);

// T5's bucket for each place of a key less that of its query, from
// -max_positions to max_positions.
std::vector<int32_t> RelativeBuckets(const ModelConfig& config,
                                     const std::string& stack);

// Spreads a relative bias out by `buckets`, as [heads, buckets.size()].
std::vector<float> SpreadBias(const HostTensor& bias,
                              absl::Span<const int32_t> buckets);

using Shapes = std::map<std::string, std::vector<int64_t>>;

// Checks that `shapes` are just those of `table`.
absl::Status CheckShapes(const std::vector<TensorSpec>& table,
                         const Shapes& shapes);

absl::Status CheckFinite(const std::string& name,
                         absl::Span<const float> values);

// Both checks.
absl::Status CheckTensors(const std::vector<TensorSpec>& table,
                          const HostTensors& tensors);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_TRANSFORMER_TENSOR_TABLE_H_
