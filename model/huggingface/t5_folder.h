#ifndef TOKENDROP_MODEL_HUGGINGFACE_T5_FOLDER_H_
#define TOKENDROP_MODEL_HUGGINGFACE_T5_FOLDER_H_

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "absl/status/statusor.h"
#include "model/checkpoint/checkpoint.h"

namespace tokendrop {

// Opens a folder of T5 or of a descendant: Flan-T5, mT5 or MADLAD-400. Its
// config.json is `config`.
absl::StatusOr<LazyCheckpoint> OpenT5Folder(
    const std::string& folder, const nlohmann::ordered_json& config);

absl::StatusOr<FolderFiles> T5Files(const Checkpoint& checkpoint);

// transformers' name for one of our tensors.
std::string T5TensorName(const ModelConfig& config, const std::string& name);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_HUGGINGFACE_T5_FOLDER_H_
