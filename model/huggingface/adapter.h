#ifndef TOKENDROP_MODEL_HUGGINGFACE_ADAPTER_H_
#define TOKENDROP_MODEL_HUGGINGFACE_ADAPTER_H_

#include <string>

#include "absl/status/statusor.h"
#include "api/direction.h"
#include "model/checkpoint/checkpoint.h"

namespace tokendrop {

// The names of the two factors of what is added to the tensor `weight`.
inline std::string DownName(const std::string& weight) {
  return weight + ".lora_A";  // [rank, inputs]
}
inline std::string UpName(const std::string& weight) {
  return weight + ".lora_B";  // [outputs, rank]
}

inline constexpr const char* kAdapterConfigFile = "adapter_config.json";
inline constexpr const char* kAdapterWeightsFile = "adapter_model.safetensors";

// Beside PEFT's files, as PEFT objects to other keys in its own config.
inline constexpr const char* kAdapterOriginFile = "tokendrop.json";
inline constexpr int kAdapterOriginFormatVersion = 1;

// What an adapter was trained for. What is not known is empty.
struct AdapterOrigin {
  Direction direction;
  std::string weights_hash;  // HashOfWeights, of the model without it.
};

// Of the adapter in `folder`. Nothing is known of one that lacks the file.
absl::StatusOr<AdapterOrigin> ReadAdapterOrigin(const std::string& folder);

// A low-rank adapter: each weight that has factors gets their product added.
struct Adapter {
  std::string base;  // The name of the model's folder.
  AdapterOrigin origin;
  HostTensors factors;
};

void Merge(const Adapter& adapter, HostTensors& weights);

// The contents of a PEFT LoRA folder, in half precision. `adapter` must have
// factors.
FolderFiles AdapterFiles(const Adapter& adapter, const ModelConfig& config);

// Gives `base` with the PEFT LoRA adapter in `folder` added to each weight as
// it is read (Hu et al. 2021, equation 3).
//
// Refuses an adapter whose tensors do not fit, or that was made for other
// weights. If it records no hash of those, its base_model_name_or_path must be
// the name of `base_folder`. Its direction is for the caller to keep to.
absl::StatusOr<LazyCheckpoint> WithAdapter(LazyCheckpoint base,
                                           const std::string& base_folder,
                                           const std::string& folder);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_HUGGINGFACE_ADAPTER_H_
