#ifndef TOKENDROP_MODEL_HUGGINGFACE_ADAPTER_ORIGIN_H_
#define TOKENDROP_MODEL_HUGGINGFACE_ADAPTER_ORIGIN_H_

#include <string>

#include "absl/status/statusor.h"
#include "api/direction.h"

namespace tokendrop {

// Beside PEFT's files, as PEFT objects to other keys in its own config.
inline constexpr const char* kAdapterOriginFile = "tokendrop.json";
inline constexpr int kAdapterOriginFormatVersion = 1;

// What an adapter was trained for. What is not known is empty.
struct AdapterOrigin {
  Direction direction;
  std::string weights_hash;  // HashOfWeights, of the model without it.
};

std::string Serialize(const AdapterOrigin& origin);

// Of the adapter in `folder`. Nothing is known of one that lacks the file.
absl::StatusOr<AdapterOrigin> ReadAdapterOrigin(const std::string& folder);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_HUGGINGFACE_ADAPTER_ORIGIN_H_
