#ifndef TOKENDROP_MODEL_HUGGINGFACE_MARIAN_IMPORT_H_
#define TOKENDROP_MODEL_HUGGINGFACE_MARIAN_IMPORT_H_

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "absl/status/statusor.h"
#include "model/checkpoint/checkpoint.h"

namespace tokendrop {

// Opens a Hugging Face Marian folder, whose config.json is `config`, as it is.
absl::StatusOr<LazyCheckpoint> OpenMarianFolder(
    const std::string& folder, const nlohmann::ordered_json& config);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_HUGGINGFACE_MARIAN_IMPORT_H_
