#ifndef TOKENDROP_MODEL_HUGGINGFACE_FAMILY_H_
#define TOKENDROP_MODEL_HUGGINGFACE_FAMILY_H_

#include <array>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "model/checkpoint/checkpoint.h"

namespace tokendrop {

// How transformers stores one kind of model. Its arithmetic is all in
// ModelConfig.
struct Family {
  std::string_view name;
  std::array<std::string_view, 2> model_types;  // Those that `open` takes.
  bool (*fits)(const ModelConfig&);
  absl::StatusOr<LazyCheckpoint> (*open)(const std::string& folder,
                                         const nlohmann::ordered_json& config);
  absl::StatusOr<FolderFiles> (*files)(const Checkpoint&);

  // Ours to theirs.
  std::string (*tensor_name)(const ModelConfig&, const std::string& name);
};

// By the model_type in a config.json. An error lists those that we know.
absl::StatusOr<const Family*> FindFamily(
    const nlohmann::ordered_json& model_type);

// The family that a model came from, or that one of ours can be written as.
const Family& FamilyOf(const ModelConfig& config);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_HUGGINGFACE_FAMILY_H_
