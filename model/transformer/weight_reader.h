#ifndef TOKENDROP_MODEL_TRANSFORMER_WEIGHT_READER_H_
#define TOKENDROP_MODEL_TRANSFORMER_WEIGHT_READER_H_

#include <string>

#include "absl/status/statusor.h"
#include "model/transformer/config.h"
#include "model/transformer/tensor_table.h"
#include "model/weights/host_tensor.h"
#include "model/weights/tensor_file.h"

namespace tokendrop {

// Opens a safetensors file, or under any other extension one of torch.save.
absl::StatusOr<TensorFile> OpenWeights(const std::string& path);

// For the weights in `file`, which came from `path`. Checks their shapes now,
// and that each value is finite when it is read.
absl::StatusOr<WeightReader> ReaderOf(TensorFile file, const std::string& path,
                                      const std::vector<TensorSpec>& table);

// `weights` must outlive the result.
WeightReader ReaderOf(const HostTensors& weights);

absl::StatusOr<HostTensor> ReadTensor(const WeightReader& read,
                                      const TensorSpec& spec);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_TRANSFORMER_WEIGHT_READER_H_
