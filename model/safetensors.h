#ifndef TOKENDROP_MODEL_SAFETENSORS_H_
#define TOKENDROP_MODEL_SAFETENSORS_H_

#include <map>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "model/host_tensor.h"

namespace tokendrop {

// The contents of a file in Hugging Face's safetensors format.
struct Safetensors {
  HostTensors tensors;
  std::map<std::string, std::string> metadata;
};

// Stores the values as F32, and their SHA-256 under the metadata key
// "data_sha256".
std::string Serialize(const Safetensors& contents);

// Checks "data_sha256" where there is one. Whatever the header claims, never
// allocates more for tensors than the file's size.
absl::StatusOr<Safetensors> ParseSafetensors(std::string_view bytes);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_SAFETENSORS_H_
