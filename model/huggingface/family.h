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

// The functions of the families, each in a source file named for its family.

// Opens a folder of T5 or of a descendant: Flan-T5, mT5 or MADLAD-400. Its
// config.json is `config`.
absl::StatusOr<LazyCheckpoint> OpenT5Folder(
    const std::string& folder, const nlohmann::ordered_json& config);

absl::StatusOr<FolderFiles> T5Files(const Checkpoint& checkpoint);

// transformers' name for one of our tensors.
std::string T5TensorName(const ModelConfig& config, const std::string& name);

// Opens a folder of M2M100 or NLLB, whose config.json is `config`.
absl::StatusOr<LazyCheckpoint> OpenM2mFolder(
    const std::string& folder, const nlohmann::ordered_json& config);

absl::StatusOr<FolderFiles> M2mFiles(const Checkpoint& checkpoint);

// Opens a Hugging Face Marian folder, whose config.json is `config`, as it is.
absl::StatusOr<LazyCheckpoint> OpenMarianFolder(
    const std::string& folder, const nlohmann::ordered_json& config);

// A post-norm checkpoint as a Marian folder, or a pre-norm one as a Pegasus
// folder with Marian's tokenizer. The two families differ in nothing else.
//
// CTranslate2's converter wants one table of ids with the padding token last,
// so ids may change, and separate vocabularies are merged.
absl::StatusOr<FolderFiles> MarianFiles(const Checkpoint& checkpoint);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_HUGGINGFACE_FAMILY_H_
