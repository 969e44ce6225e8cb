#ifndef TOKENDROP_MODEL_CHECKPOINT_CHECKPOINT_H_
#define TOKENDROP_MODEL_CHECKPOINT_CHECKPOINT_H_

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "model/transformer/config.h"
#include "model/vocabulary/prompt.h"
#include "model/vocabulary/tokenizer.h"
#include "model/weights/host_tensor.h"

// A trained model as a folder. docs/formats.md describes the files.
namespace tokendrop {

inline constexpr int kCheckpointFormatVersion = 1;
inline constexpr const char* kConfigFile = "config.json";
inline constexpr const char* kWeightsFile = "model.safetensors";

// All of a checkpoint but its weights.
struct CheckpointInfo {
  ModelConfig config;
  std::string source_language;  // Empty if unknown.
  std::string target_language;
  std::string training = "{}";  // A JSON object that says how it was trained.
  Vocabularies vocabularies;
  std::vector<Prompt> prompts;  // Empty for a model that needs none.

  // What whoever opened or made it should be told. They are not saved.
  std::vector<std::string> warnings;
};

struct Checkpoint {
  CheckpointInfo info;
  HostTensors weights;
};

// A checkpoint whose weights, those of TensorTable, are read when wanted.
struct LazyCheckpoint {
  CheckpointInfo info;
  WeightReader read;
};

// The contents of a folder's files, by their names.
using FolderFiles = std::map<std::string, std::string>;

// Replaces each file atomically and config.json last, so that a later step of a
// run can be saved over an earlier one and the folder loads at every moment.
absl::Status SaveCheckpoint(const Checkpoint& checkpoint,
                            const std::string& folder);

// Opens what SaveCheckpoint wrote, whose config.json is `json`.
absl::StatusOr<LazyCheckpoint> OpenOwnFolder(
    const std::string& folder, const nlohmann::ordered_json& json);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_CHECKPOINT_CHECKPOINT_H_
