#include "model/checkpoint.h"

#include <filesystem>
#include <utility>

#include "core/files.h"
#include "core/json_fields.h"
#include "core/sha256.h"
#include "model/safetensors.h"
#include "model/tensor_table.h"

namespace tokendrop {
namespace {

// Ties weights to the vocabularies that they were trained with.
constexpr const char* kVocabulariesKey = "vocabularies_sha256";

std::string VocabularyFile(const ModelConfig& config, const std::string& side) {
  return config.joint_vocabulary ? "joint.spm" : side + ".spm";
}

std::string HashOf(const Vocabularies& vocabularies) {
  Sha256 hash;
  hash.AddField(vocabularies.source->model());
  hash.AddField(vocabularies.target->model());
  return hash.Finish();
}

struct VocabularyHashes {
  std::string source;
  std::string target;
};

absl::Status ParseConfig(std::string_view text, Checkpoint& checkpoint,
                         VocabularyHashes& hashes) {
  TD_ASSIGN_OR_RETURN(const Json json, ParseJson(text));
  TD_RETURN_IF_ERROR(CheckFormatVersion(json, kCheckpointFormatVersion));
  JsonFields fields(json);
  fields.Read("source_language", checkpoint.source_language);
  fields.Read("target_language", checkpoint.target_language);
  fields.Read("source_vocabulary_sha256", hashes.source);
  fields.Read("target_vocabulary_sha256", hashes.target);
  checkpoint.training = DumpJson(fields.Get("training"));
  const Json& architecture = fields.Get("architecture");
  TD_RETURN_IF_ERROR(fields.status());
  TD_ASSIGN_OR_RETURN(checkpoint.config, ModelConfigFromJson(architecture));
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const Tokenizer>> LoadVocabulary(
    const std::string& path, const std::string& hash, int size) {
  TD_ASSIGN_OR_RETURN(std::string model, ReadFile(path));
  if (Sha256Of(model) != hash) {
    return Invalid(path, " does not match its hash in ", kConfigFile,
                   "; it is damaged or is another model's vocabulary");
  }
  TD_ASSIGN_OR_RETURN(auto tokenizer,
                      About(path, Tokenizer::Create(std::move(model))));
  if (tokenizer->size() != size) {
    return Invalid(path, " has ", tokenizer->size(), " pieces but ",
                   kConfigFile, " says ", size);
  }
  return tokenizer;
}

absl::StatusOr<HostTensors> ParseWeights(std::string_view bytes,
                                         const Checkpoint& checkpoint) {
  TD_ASSIGN_OR_RETURN(Safetensors file, ParseSafetensors(bytes));
  TD_RETURN_IF_ERROR(
      CheckTensors(TensorTable(checkpoint.config), file.tensors));
  const auto hash = file.metadata.find(kVocabulariesKey);
  if (hash != file.metadata.end() &&
      hash->second != HashOf(checkpoint.vocabularies)) {
    return Invalid("these weights were trained with another vocabulary");
  }
  return std::move(file.tensors);
}

}  // namespace

absl::Status SaveCheckpoint(const Checkpoint& checkpoint,
                            const std::string& folder) {
  const ModelConfig& config = checkpoint.config;
  const Vocabularies& vocabularies = checkpoint.vocabularies;
  TD_RETURN_IF_ERROR(CheckTensors(TensorTable(config), checkpoint.weights));
  TD_ASSIGN_OR_RETURN(const Json training, ParseJson(checkpoint.training));
  TD_RETURN_IF_ERROR(MakeFolder(folder));
  TD_RETURN_IF_ERROR(
      WriteFile(JoinPath(folder, VocabularyFile(config, "source")),
                vocabularies.source->model()));
  if (!config.joint_vocabulary) {
    TD_RETURN_IF_ERROR(
        WriteFile(JoinPath(folder, VocabularyFile(config, "target")),
                  vocabularies.target->model()));
  }
  TD_RETURN_IF_ERROR(WriteFile(
      JoinPath(folder, kWeightsFile),
      Serialize({.tensors = checkpoint.weights,
                 .metadata = {{"format", "pt"},
                              {kVocabulariesKey, HashOf(vocabularies)}}})));
  const Json json = {
      {"format_version", kCheckpointFormatVersion},
      {"source_language", checkpoint.source_language},
      {"target_language", checkpoint.target_language},
      {"architecture", ToJson(config)},
      {"source_vocabulary_sha256", Sha256Of(vocabularies.source->model())},
      {"target_vocabulary_sha256", Sha256Of(vocabularies.target->model())},
      {"training", training}};
  return WriteFile(JoinPath(folder, kConfigFile), DumpJson(json, 2) + "\n");
}

absl::StatusOr<Checkpoint> LoadCheckpoint(const std::string& folder) {
  const std::string config_path = JoinPath(folder, kConfigFile);
  if (!PathExists(config_path)) {
    std::error_code error;
    return absl::NotFoundError(absl::StrCat(
        folder, " is not a checkpoint: ",
        std::filesystem::is_directory(folder, error) ? "it has no config.json"
                                                     : "no such folder"));
  }
  Checkpoint checkpoint;
  VocabularyHashes hashes;
  TD_ASSIGN_OR_RETURN(const std::string text, ReadFile(config_path));
  TD_RETURN_IF_ERROR(About(config_path, ParseConfig(text, checkpoint, hashes)));

  const ModelConfig& config = checkpoint.config;
  Vocabularies& vocabularies = checkpoint.vocabularies;
  TD_ASSIGN_OR_RETURN(
      vocabularies.source,
      LoadVocabulary(JoinPath(folder, VocabularyFile(config, "source")),
                     hashes.source, config.source_vocabulary_size));
  vocabularies.target = vocabularies.source;
  if (!config.joint_vocabulary) {
    TD_ASSIGN_OR_RETURN(
        vocabularies.target,
        LoadVocabulary(JoinPath(folder, VocabularyFile(config, "target")),
                       hashes.target, config.target_vocabulary_size));
  }

  const std::string weights_path = JoinPath(folder, kWeightsFile);
  TD_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(weights_path));
  TD_ASSIGN_OR_RETURN(checkpoint.weights,
                      About(weights_path, ParseWeights(bytes, checkpoint)));
  return checkpoint;
}

std::string HashOf(const Checkpoint& checkpoint) {
  Sha256 hash;
  hash.AddField(DumpJson(ToJson(checkpoint.config)));
  hash.AddField(HashOf(checkpoint.vocabularies));
  for (const auto& [name, tensor] : checkpoint.weights) {
    hash.AddField(name);
    hash.AddField({reinterpret_cast<const char*>(tensor.values.data()),
                   tensor.values.size() * sizeof(float)});
  }
  return hash.Finish();
}

}  // namespace tokendrop
