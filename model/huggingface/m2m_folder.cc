#include <utility>
#include <vector>

#include "base/json_fields.h"
#include "base/os/files.h"
#include "model/huggingface/family.h"
#include "model/huggingface/folder_weights.h"
#include "model/huggingface/marian_config.h"
#include "model/huggingface/tokenizer/added_tokens.h"
#include "model/huggingface/tokenizer/folder_tokenizer.h"
#include "model/transformer/tensor_table.h"
#include "model/weights/safetensors.h"

namespace tokendrop {
namespace {

absl::StatusOr<ModelConfig> ReadM2mConfig(const Json& given) {
  // Where transformers' defaults are not those of Marian.
  Json json = {{"vocab_size", 128112},
               {"activation_function", "relu"},
               {"scale_embedding", true},
               {"decoder_start_token_id", 2}};
  json.update(given);
  // transformers ignores these, and older folders have them.
  for (const char* key : {"normalize_before", "add_final_layer_norm"})
    json.erase(key);
  TD_ASSIGN_OR_RETURN(ModelConfig config, FromMarianConfig(json));
  config.norm = NormPlacement::kPre;
  config.fairseq_positions = true;
  config.output_bias = false;
  return config;
}

// Each language as a target, and then each as a source.
std::vector<Prompt> FindPrompts(const Tokenizer& vocabulary) {
  std::vector<Prompt> prompts;
  for (const bool is_target : {true, false}) {
    for (const TokenId id : vocabulary.reserved()) {
      const std::string piece = vocabulary.Piece(id);
      const std::string language = LanguageOfPiece(piece);
      if (language.empty()) continue;
      prompts.push_back(
          is_target ? Prompt{.direction = {"", language}, .first = piece}
                    : Prompt{.direction = {language, ""}, .prefix = piece});
    }
  }
  return prompts;
}

}  // namespace

absl::StatusOr<LazyCheckpoint> OpenM2mFolder(const std::string& folder,
                                             const Json& config) {
  LazyCheckpoint checkpoint;
  CheckpointInfo& info = checkpoint.info;
  TD_ASSIGN_OR_RETURN(
      info.config, About(JoinPath(folder, kConfigFile), ReadM2mConfig(config)));
  TD_RETURN_IF_ERROR(
      OpenFolderTokenizer(folder, kFairseqPieces,
                          JsonFields(config).ReadOr("eos_token_id", 2), info));
  info.prompts = FindPrompts(*info.vocabularies.source);
  if (info.prompts.empty()) {
    return Invalid(
        "the tokenizer in ", folder,
        " names no language; special_tokens_map.json may be missing");
  }
  TD_ASSIGN_OR_RETURN(FolderWeights weights, OpenFolderWeights(folder));
  // transformers computes these anew, whatever is stored.
  weights.file.tensors.erase("model.encoder.embed_positions.weights");
  weights.file.tensors.erase("model.decoder.embed_positions.weights");
  TD_RETURN_IF_ERROR(About(
      weights.path, Tie("model.shared.weight",
                        {"model.encoder.embed_tokens.weight",
                         "model.decoder.embed_tokens.weight", "lm_head.weight"},
                        weights.file)));
  TD_ASSIGN_OR_RETURN(checkpoint.read,
                      ReaderOf(std::move(weights), info.config));
  return checkpoint;
}

absl::StatusOr<FolderFiles> M2mFiles(const Checkpoint& checkpoint) {
  const CheckpointInfo& info = checkpoint.info;
  const Tokenizer& vocabulary = *info.vocabularies.source;
  Json languages = Json::array();
  for (const Prompt& prompt : FindPrompts(vocabulary)) {
    if (!prompt.first.empty()) languages.push_back(prompt.first);
  }
  const bool is_nllb =
      languages.empty() || !languages[0].get<std::string>().starts_with("__");
  Json settings = {
      {"tokenizer_class", is_nllb ? "NllbTokenizer" : "M2M100Tokenizer"},
      {"additional_special_tokens", languages}};
  if (info.prompts.size() == 1) {
    settings["src_lang"] = info.prompts[0].direction.source;
    settings["tgt_lang"] = info.prompts[0].direction.target;
  }
  const int own = OwnPieces(vocabulary);
  if (!is_nllb) settings["num_madeup_words"] = info.config.spare_rows;
  FolderFiles files = TokenizerFiles(vocabulary, kFairseqPieces, settings);
  if (!is_nllb) {
    const std::vector<std::string>& pieces = vocabulary.table()->pieces();
    files["vocab.json"] =
        PieceTable::Format({pieces.begin(), pieces.begin() + own});
  }
  Safetensors weights{.tensors = checkpoint.weights,
                      .metadata = {{"format", "pt"}}};
  weights.tensors.erase(kOutputBias);
  files[kWeightsFile] = Serialize(weights);
  files[kConfigFile] =
      DumpJson(ToMarianConfig(info.config, vocabulary.special()), 2) + "\n";
  return files;
}

}  // namespace tokendrop
