#ifndef TOKENDROP_MODEL_HUGGINGFACE_M2M_FOLDER_H_
#define TOKENDROP_MODEL_HUGGINGFACE_M2M_FOLDER_H_

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "absl/status/statusor.h"
#include "model/checkpoint/checkpoint.h"

namespace tokendrop {

// Opens a folder of M2M100 or NLLB, whose config.json is `config`.
absl::StatusOr<LazyCheckpoint> OpenM2mFolder(
    const std::string& folder, const nlohmann::ordered_json& config);

absl::StatusOr<FolderFiles> M2mFiles(const Checkpoint& checkpoint);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_HUGGINGFACE_M2M_FOLDER_H_
