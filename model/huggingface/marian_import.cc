#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "base/json_fields.h"
#include "base/os/files.h"
#include "model/checkpoint/vocabulary_files.h"
#include "model/huggingface/family.h"
#include "model/huggingface/folder_weights.h"
#include "model/huggingface/marian_config.h"
#include "model/transformer/weight_reader.h"

namespace tokendrop {
namespace {

// Gives the layout, and puts the languages into `info`.
absl::StatusOr<VocabularyLayout> ReadTokenizerConfig(const std::string& folder,
                                                     CheckpointInfo& info) {
  const std::string path = JoinPath(folder, "tokenizer_config.json");
  if (!PathExists(path)) return VocabularyLayout::kOneTable;
  TD_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  TD_ASSIGN_OR_RETURN(const Json json, About(path, ParseJson(text)));
  JsonFields fields(json);
  const auto language = [&](const char* key) {
    const Json& value = fields.Get(key);
    return value.is_string() ? value.get<std::string>() : "";
  };
  info.source_language = language("source_lang");
  info.target_language = language("target_lang");
  return fields.Get("separate_vocabs") == true ? VocabularyLayout::kTwoTables
                                               : VocabularyLayout::kOneTable;
}

// Older files store the table of positions, which we compute.
absl::Status RemovePositions(const ModelConfig& config, TensorFile& file) {
  for (const char* name : {"model.encoder.embed_positions.weight",
                           "model.decoder.embed_positions.weight"}) {
    const auto entry = file.tensors.extract(name);
    if (!entry) continue;
    TD_ASSIGN_OR_RETURN(const HostTensor stored, file.Read(entry.mapped()));
    // BF16 keeps two decimal places.
    const auto near = [](float a, float b) { return std::abs(a - b) < 0.01F; };
    if (stored.shape !=
            std::vector<int64_t>{config.max_positions, config.width} ||
        !std::ranges::equal(stored.values, PositionTable(config).values,
                            near)) {
      return Invalid("tensor ", name,
                     " is not Marian's table of sines and cosines; learned "
                     "positions are not supported");
    }
  }
  return absl::OkStatus();
}

absl::Status Canonicalize(CheckpointInfo& info, FolderWeights& weights) {
  const ModelConfig& config = info.config;
  TensorFile& file = weights.file;
  const std::string name = EmbeddingName(config, "decoder");
  if (config.joint_vocabulary) {
    TD_RETURN_IF_ERROR(Tie(name,
                           {"model.encoder.embed_tokens.weight",
                            "model.decoder.embed_tokens.weight"},
                           file));
  }
  // The opus-mt-tc-big models hold an output layer that was never theirs.
  TD_ASSIGN_OR_RETURN(const bool tied, TryToTie(name, "lm_head.weight", file));
  if (!tied) {
    file.tensors.erase("lm_head.weight");
    info.warnings.push_back(
        weights.path +
        ": lm_head.weight differs from the embeddings that it is tied to, "
        "and is ignored");
  }
  return RemovePositions(config, file);
}

// A model converted from Marian starts from the padding token, whose embedding
// is zero. Saying so keeps it zero through fine-tuning, as CTranslate2 needs.
absl::Status RecognizeZeroStart(LazyCheckpoint& checkpoint) {
  ModelConfig& config = checkpoint.info.config;
  std::vector<float> row(config.width);
  TD_RETURN_IF_ERROR(checkpoint.read(EmbeddingName(config, "decoder"),
                                     int64_t{config.start_token} * config.width,
                                     absl::MakeSpan(row)));
  if (std::ranges::count(row, 0.0F) == config.width) config.start_token = -1;
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<LazyCheckpoint> OpenMarianFolder(const std::string& folder,
                                                const Json& config) {
  const std::string config_path = JoinPath(folder, kConfigFile);
  LazyCheckpoint checkpoint;
  CheckpointInfo& info = checkpoint.info;
  TD_ASSIGN_OR_RETURN(info.config,
                      About(config_path, FromMarianConfig(config)));
  TD_ASSIGN_OR_RETURN(const VocabularyLayout layout,
                      ReadTokenizerConfig(folder, info));
  TD_ASSIGN_OR_RETURN(
      info.vocabularies,
      LoadVocabularies(layout, info.config, folder,
                       [&](const std::string& name) {
                         return ReadFile(JoinPath(folder, name));
                       }));
  const TokenId end = info.vocabularies.target->special().end;
  if (const Json given = config.value("eos_token_id", Json());
      given.is_number() && given != end) {
    return Invalid(config_path, ": eos_token_id is ", DumpJson(given),
                   " but the vocabulary's ", kEndPiece, " is ", end,
                   "; they may be of different models");
  }
  TD_ASSIGN_OR_RETURN(FolderWeights weights, OpenFolderWeights(folder));
  TD_RETURN_IF_ERROR(About(weights.path, Canonicalize(info, weights)));
  TD_ASSIGN_OR_RETURN(checkpoint.read,
                      ReaderOf(std::move(weights), info.config));
  if (info.config.start_token >= 0)
    TD_RETURN_IF_ERROR(RecognizeZeroStart(checkpoint));
  return checkpoint;
}

}  // namespace tokendrop
