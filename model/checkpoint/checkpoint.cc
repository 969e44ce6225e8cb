#include "model/checkpoint/checkpoint.h"

#include <utility>

#include "base/json_fields.h"
#include "base/os/files.h"
#include "base/sha256.h"
#include "model/checkpoint/vocabulary_files.h"
#include "model/transformer/tensor_table.h"
#include "model/transformer/weight_reader.h"
#include "model/weights/safetensors.h"

namespace tokendrop {
namespace {

// Ties weights to the vocabularies that they were trained with.
constexpr const char* kVocabulariesKey = "vocabularies_sha256";

absl::Status ParseConfig(const Json& json, CheckpointInfo& info,
                         VocabularyLayout& layout) {
  TD_RETURN_IF_ERROR(CheckFormatVersion(json, kCheckpointFormatVersion));
  JsonFields fields(json);
  fields.Read("source_language", info.source_language);
  fields.Read("target_language", info.target_language);
  fields.Read("vocabulary_layout", kVocabularyLayoutNames, layout);
  fields.Get("vocabulary_sha256");
  info.training = DumpJson(fields.Get("training"));
  const Json& architecture = fields.Get("architecture");
  TD_RETURN_IF_ERROR(fields.status());
  TD_ASSIGN_OR_RETURN(info.config, ModelConfigFromJson(architecture));
  TD_ASSIGN_OR_RETURN(info.prompts, ReadPrompts(json));
  return absl::OkStatus();
}

absl::StatusOr<std::string> ReadVocabularyFile(const std::string& folder,
                                               const std::string& name,
                                               const Json& hashes) {
  const std::string path = JoinPath(folder, name);
  TD_ASSIGN_OR_RETURN(std::string bytes, ReadFile(path));
  if (JsonFields(hashes).Get(name) != Sha256Of(bytes)) {
    return Invalid(path, " does not match its hash in ", kConfigFile,
                   "; it is damaged or is another model's vocabulary");
  }
  return bytes;
}

}  // namespace

absl::Status SaveCheckpoint(const Checkpoint& checkpoint,
                            const std::string& folder) {
  const CheckpointInfo& info = checkpoint.info;
  TD_RETURN_IF_ERROR(
      CheckTensors(TensorTable(info.config), checkpoint.weights));
  TD_ASSIGN_OR_RETURN(const Json training, ParseJson(info.training));
  TD_RETURN_IF_ERROR(MakeFolder(folder));
  Json hashes;
  for (const auto& [name, bytes] : FilesOf(info.vocabularies)) {
    TD_RETURN_IF_ERROR(WriteFile(JoinPath(folder, name), bytes));
    hashes[name] = Sha256Of(bytes);
  }
  TD_RETURN_IF_ERROR(WriteFile(
      JoinPath(folder, kWeightsFile),
      Serialize(
          {.tensors = checkpoint.weights,
           .metadata = {{"format", "pt"},
                        {kVocabulariesKey, HashOf(info.vocabularies)}}})));
  Json json = {{"format_version", kCheckpointFormatVersion},
               {"source_language", info.source_language},
               {"target_language", info.target_language},
               {"architecture", ToJson(info.config)},
               {"vocabulary_layout",
                kVocabularyLayoutNames.Name(LayoutOf(info.vocabularies))},
               {"vocabulary_sha256", hashes},
               {"training", training}};
  WritePrompts(info.prompts, json);
  return WriteFile(JoinPath(folder, kConfigFile), DumpJson(json, 2) + "\n");
}

absl::StatusOr<LazyCheckpoint> OpenOwnFolder(const std::string& folder,
                                             const Json& json) {
  CheckpointInfo info;
  VocabularyLayout layout{};
  TD_RETURN_IF_ERROR(
      About(JoinPath(folder, kConfigFile), ParseConfig(json, info, layout)));
  TD_ASSIGN_OR_RETURN(
      info.vocabularies,
      LoadVocabularies(
          layout, info.config, folder, [&](const std::string& name) {
            return ReadVocabularyFile(folder, name, json["vocabulary_sha256"]);
          }));
  const std::string path = JoinPath(folder, kWeightsFile);
  TD_ASSIGN_OR_RETURN(TensorFile file, OpenWeights(path));
  const auto hash = file.metadata.find(kVocabulariesKey);
  if (hash != file.metadata.end() &&
      hash->second != HashOf(info.vocabularies)) {
    return Invalid(path,
                   ": these weights were trained with another vocabulary");
  }
  TD_ASSIGN_OR_RETURN(WeightReader read, ReaderOf(std::move(file), path,
                                                  TensorTable(info.config)));
  return LazyCheckpoint{.info = std::move(info), .read = std::move(read)};
}

}  // namespace tokendrop
