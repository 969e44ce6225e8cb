#ifndef TOKENDROP_MODEL_WEIGHTS_SAFETENSORS_H_
#define TOKENDROP_MODEL_WEIGHTS_SAFETENSORS_H_

#include <map>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "model/weights/host_tensor.h"
#include "model/weights/tensor_file.h"

namespace tokendrop {

// The contents of a file in Hugging Face's safetensors format.
struct Safetensors {
  HostTensors tensors;
  std::map<std::string, std::string> metadata;
};

// Stores the values as F32, and their SHA-256 under the metadata key
// "data_sha256".
std::string Serialize(const Safetensors& contents);

// The same as F16, unless a value is too large for that.
std::string SerializeInHalves(const Safetensors& contents);

// Checks "data_sha256" where there is one. Whatever the header claims, the
// tensors together are no larger than the file.
absl::StatusOr<TensorFile> IndexSafetensors(
    std::shared_ptr<const RandomAccessFile> file);

// All of a file. An error names `path`.
absl::StatusOr<Safetensors> LoadSafetensors(const std::string& path);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_WEIGHTS_SAFETENSORS_H_
