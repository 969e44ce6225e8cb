#ifndef TOKENDROP_MODEL_TENSOR_TABLE_H_
#define TOKENDROP_MODEL_TENSOR_TABLE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "model/config.h"
#include "model/host_tensor.h"

namespace tokendrop {

enum class Initializer : uint8_t { kZeros, kOnes, kXavier, kEmbedding };

struct TensorSpec {
  std::string name;
  std::vector<int64_t> shape;
  Initializer initializer = Initializer::kZeros;
};

// Every tensor of a model, under the names of Hugging Face's Marian models.
std::vector<TensorSpec> TensorTable(const ModelConfig& config);

// `stack` is "encoder" or "decoder".
std::string EmbeddingName(const ModelConfig& config, const std::string& stack);
std::string LayerName(const std::string& stack, int layer);

// The same for a seed on every platform and device.
HostTensors InitialTensors(const std::vector<TensorSpec>& table, uint64_t seed);

// Checks that `tensors` are just those of `table`, with finite values.
absl::Status CheckTensors(const std::vector<TensorSpec>& table,
                          const HostTensors& tensors);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_TENSOR_TABLE_H_
