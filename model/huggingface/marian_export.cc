#include <algorithm>
#include <map>
#include <vector>

#include "api/translator.h"
#include "base/json_fields.h"
#include "model/checkpoint/vocabulary_files.h"
#include "model/huggingface/family.h"
#include "model/huggingface/marian_config.h"
#include "model/transformer/tensor_table.h"
#include "model/weights/safetensors.h"

namespace tokendrop {
namespace {

// The output bias of a piece that only the source has. Finite even in fp16.
constexpr float kNeverBias = -1e4;

// The pieces under their new ids, and the old id of each on either side, which
// is negative where that side lacks it.
struct Renumbering {
  std::vector<std::string> pieces;
  std::vector<TokenId> source;
  std::vector<TokenId> target;
};

std::map<std::string, TokenId> IdsOf(const Tokenizer& vocabulary,
                                     std::vector<std::string>& order) {
  std::map<std::string, TokenId> ids;
  for (TokenId id = 0; id < vocabulary.size(); ++id) {
    const std::string piece = vocabulary.Piece(id);
    order.push_back(piece.empty() ? absl::StrCat("<unused", id, ">") : piece);
    ids[order.back()] = id;
  }
  return ids;
}

Renumbering Renumber(const Vocabularies& vocabularies) {
  std::vector<std::string> order;
  const auto target = IdsOf(*vocabularies.target, order);
  const auto source = IdsOf(*vocabularies.source, order);
  Renumbering result;
  const auto add = [&](const std::string& piece) {
    result.pieces.push_back(piece);
    result.source.push_back(source.contains(piece)
                                ? source.at(piece)
                                : vocabularies.source->special().unknown);
    result.target.push_back(target.contains(piece) ? target.at(piece) : -1);
  };
  for (size_t i = 0; i < order.size(); ++i) {
    const bool seen = i >= target.size() && target.contains(order[i]);
    if (!seen && order[i] != kPaddingPiece) add(order[i]);
  }
  add(std::string(kPaddingPiece));
  return result;
}

// Takes the runs of `width` values that `rows` name; a negative one is `fill`.
std::vector<float> Gather(const std::vector<float>& values,
                          const std::vector<TokenId>& rows, int64_t width,
                          float fill) {
  std::vector<float> result(rows.size() * width, fill);
  for (int64_t i = 0; i < std::ssize(rows); ++i) {
    if (rows[i] >= 0)
      std::copy_n(&values[rows[i] * width], width, &result[i * width]);
  }
  return result;
}

HostTensors RenumberWeights(const ModelConfig& config, HostTensors weights,
                            Renumbering ids) {
  const int64_t size = std::ssize(ids.pieces);
  weights[kOutputBias] = {
      {1, size},
      Gather(weights[kOutputBias].values, ids.target, 1, kNeverBias)};
  if (config.start_token < 0) ids.target.back() = -1;
  const auto renumber = [&](const char* stack,
                            const std::vector<TokenId>& rows) {
    HostTensor& table = weights[EmbeddingName(config, stack)];
    table = {{size, config.width}, Gather(table.values, rows, config.width, 0)};
  };
  renumber("decoder", ids.target);
  if (!config.joint_vocabulary) renumber("encoder", ids.source);
  return weights;
}

// Makes `generate` search as we do by default.
Json GenerationConfig(const Json& config, const SpecialIds& special) {
  Json banned = Json::array();
  for (const TokenId id : special.Banned()) {
    if (id >= 0) banned.push_back(Json::array({id}));
  }
  Json json = {{"bad_words_ids", banned},
               {"num_beams", SearchOptions().beam},
               {"max_length", config["max_position_embeddings"]},
               {"renormalize_logits", true}};
  for (const char* key : {"decoder_start_token_id", "eos_token_id",
                          "forced_eos_token_id", "pad_token_id"}) {
    json[key] = config[key];
  }
  return json;
}

Json TokenizerConfig(const CheckpointInfo& info) {
  Json json = {{"tokenizer_class", "MarianTokenizer"},
               {"model_max_length", info.config.max_positions},
               {"separate_vocabs", false}};
  if (!info.source_language.empty()) json["source_lang"] = info.source_language;
  if (!info.target_language.empty()) json["target_lang"] = info.target_language;
  return json;
}

}  // namespace

absl::StatusOr<FolderFiles> MarianFiles(const Checkpoint& checkpoint) {
  const CheckpointInfo& info = checkpoint.info;
  if (info.config.norm == NormPlacement::kPre &&
      !info.config.joint_vocabulary) {
    return Invalid(
        "no family in transformers is pre-norm with separate vocabularies; "
        "train with `norm` post, or without `separate_vocabs`");
  }
  const Renumbering ids = Renumber(info.vocabularies);
  TD_ASSIGN_OR_RETURN(const auto table,
                      PieceTable::Parse(PieceTable::Format(ids.pieces)));
  Vocabularies merged;
  TD_ASSIGN_OR_RETURN(
      merged.source,
      Tokenizer::Create(info.vocabularies.source->model(), table));
  TD_ASSIGN_OR_RETURN(
      merged.target,
      Tokenizer::Create(info.vocabularies.target->model(), table));
  ModelConfig config = info.config;
  config.source_vocabulary_size = config.target_vocabulary_size =
      merged.target->size();
  if (config.start_token >= 0) {
    config.start_token = static_cast<int>(
        std::ranges::find(ids.target, config.start_token) - ids.target.begin());
  }
  const Json json = ToMarianConfig(config, merged.target->special());

  FolderFiles files = FilesOf(merged);
  files["generation_config.json"] =
      DumpJson(GenerationConfig(json, merged.target->special()), 2) + "\n";
  files["tokenizer_config.json"] = DumpJson(TokenizerConfig(info), 2) + "\n";
  files[kWeightsFile] =
      Serialize({.tensors = RenumberWeights(config, checkpoint.weights, ids),
                 .metadata = {{"format", "pt"}}});
  files[kConfigFile] = DumpJson(json, 2) + "\n";
  return files;
}

}  // namespace tokendrop
