#ifndef TOKENDROP_MODEL_HUGGINGFACE_T5_IMPORT_H_
#define TOKENDROP_MODEL_HUGGINGFACE_T5_IMPORT_H_

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "absl/status/statusor.h"
#include "model/checkpoint/checkpoint.h"

namespace tokendrop {

// Opens a folder of T5 or of a descendant: Flan-T5, mT5 or MADLAD-400. Its
// config.json is `config`.
absl::StatusOr<LazyCheckpoint> OpenT5Folder(
    const std::string& folder, const nlohmann::ordered_json& config);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_HUGGINGFACE_T5_IMPORT_H_
