#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/json_fields.h"
#include "base/os/files.h"
#include "model/huggingface/family.h"
#include "model/huggingface/folder_weights.h"
#include "model/huggingface/tokenizer/folder_tokenizer.h"
#include "model/transformer/tensor_table.h"
#include "model/weights/safetensors.h"

namespace tokendrop {
namespace {

struct FeedForward {
  std::string_view name;
  Activation activation;
  bool gated;
};
constexpr FeedForward kFeedForwards[] = {
    {"relu", Activation::kRelu, false},
    {"gated-relu", Activation::kRelu, true},
    {"gelu", Activation::kGelu, false},
    {"gated-gelu", Activation::kGeluTanh, true},
    {"silu", Activation::kSwish, false},
    {"gated-silu", Activation::kSwish, true}};

// The values in place of missing keys are those of transformers.
absl::StatusOr<ModelConfig> ReadT5Config(const Json& json) {
  JsonFields fields(json);
  const bool is_mt5 = json["model_type"] == "mt5";
  const int layers = fields.ReadOr("num_layers", is_mt5 ? 8 : 6);
  const int rows = fields.ReadOr("vocab_size", is_mt5 ? 250112 : 32128);
  const int positions = fields.ReadOr("n_positions", 512);
  const auto kind = fields.ReadOr<std::string>("feed_forward_proj",
                                               is_mt5 ? "gated-gelu" : "relu");
  const auto* feed_forward =
      std::ranges::find(kFeedForwards, kind, &FeedForward::name);
  if (feed_forward == std::end(kFeedForwards))
    return Invalid("feed_forward_proj '", kind.substr(0, 40),
                   "' is not supported");
  ModelConfig config{
      .width = fields.ReadOr("d_model", 512),
      .feed_forward_width = fields.ReadOr("d_ff", is_mt5 ? 1024 : 2048),
      .heads = fields.ReadOr("num_heads", is_mt5 ? 6 : 8),
      .encoder_layers = layers,
      .decoder_layers = fields.ReadOr("num_decoder_layers", layers),
      .activation = feed_forward->activation,
      .scale_embeddings = false,
      .start_token = fields.ReadOr("decoder_start_token_id", 0),
      .source_vocabulary_size = rows,
      .target_vocabulary_size = rows,
      .max_source_length = positions,
      .max_positions = positions,
      .head_width = fields.ReadOr("d_kv", 64),
      .relative_buckets = fields.ReadOr("relative_attention_num_buckets", 32),
      .relative_distance =
          fields.ReadOr("relative_attention_max_distance", 128),
      .biases = false,
      .rms_norm = true,
      .norm_epsilon = fields.ReadOr("layer_norm_epsilon", 1e-6F),
      .scale_attention = false,
      // Before version 5, transformers told the original form by its tying.
      .scale_output =
          !is_mt5 && fields.ReadOr("scale_decoder_outputs",
                                   fields.ReadOr("tie_word_embeddings", true)),
      .output_bias = false,
      .gated = feed_forward->gated,
      .fits_fp16 = false};
  TD_RETURN_IF_ERROR(fields.status());
  TD_RETURN_IF_ERROR(Validate(config));
  return config;
}

Json WriteT5Config(const CheckpointInfo& info) {
  const ModelConfig& config = info.config;
  Json json = {{"model_type", "t5"},
               {"architectures", {"T5ForConditionalGeneration"}},
               {"is_encoder_decoder", true},
               {"d_model", config.width},
               {"d_ff", config.feed_forward_width},
               {"d_kv", config.HeadWidth()},
               {"num_heads", config.heads},
               {"num_layers", config.encoder_layers},
               {"num_decoder_layers", config.decoder_layers},
               {"vocab_size", config.source_vocabulary_size},
               {"n_positions", config.max_positions},
               {"relative_attention_num_buckets", config.relative_buckets},
               {"relative_attention_max_distance", config.relative_distance},
               {"layer_norm_epsilon", config.norm_epsilon},
               {"tie_word_embeddings", config.tied_output},
               {"scale_decoder_outputs", config.scale_output},
               {"decoder_start_token_id", config.start_token},
               {"eos_token_id", info.vocabularies.target->special().end},
               {"pad_token_id", info.vocabularies.target->special().padding}};
  for (const auto& [name, activation, gated] : kFeedForwards) {
    if (activation == config.activation && gated == config.gated)
      json["feed_forward_proj"] = name;
  }
  for (const auto& [direction, prefix, first] : info.prompts) {
    if (direction.source.empty()) continue;  // The vocabulary has it.
    const std::string task = absl::StrCat("translation_", direction.source,
                                          "_to_", direction.target);
    json["task_specific_params"][task]["prefix"] = prefix;
  }
  return json;
}

// T5 lists tasks such as translation_en_to_de. MADLAD-400 has a piece such as
// <2de> for each target language, and is not told the source's.
std::vector<Prompt> FindPrompts(const Json& json, const Tokenizer& vocabulary) {
  std::vector<Prompt> prompts;
  JsonFields fields(json);
  for (const auto& [task, settings] :
       fields.Get("task_specific_params").items()) {
    std::string_view pair = task;
    const auto prefix = JsonFields(settings).ReadOr<std::string>("prefix", "");
    if (prefix.empty() || !absl::ConsumePrefix(&pair, "translation_")) continue;
    const std::pair<std::string, std::string> languages =
        absl::StrSplit(pair, "_to_");
    prompts.push_back({{languages.first, languages.second}, prefix});
  }
  for (const std::string& piece : vocabulary.table()->pieces()) {
    if (piece.size() > 4 && piece.starts_with("<2") && piece.ends_with('>'))
      prompts.push_back({{"", piece.substr(2, piece.size() - 3)}, piece});
  }
  return prompts;
}

// Sets `config.tied_output`, and gives the tensors our names.
absl::Status Canonicalize(ModelConfig& config, TensorFile& file) {
  // The first models store this bias, which no T5 has ever used.
  file.tensors.erase(
      "decoder.block.0.layer.1.EncDecAttention.relative_attention_bias.weight");
  TD_RETURN_IF_ERROR(Tie(
      "shared.weight",
      {"encoder.embed_tokens.weight", "decoder.embed_tokens.weight"}, file));
  // transformers 5 writes tie_word_embeddings: true for every T5.
  TD_ASSIGN_OR_RETURN(config.tied_output,
                      TryToTie("shared.weight", "lm_head.weight", file));
  // Checked under their names, which are those that a user can look up.
  std::vector<TensorSpec> theirs;
  std::map<std::string, StoredTensor> renamed;
  for (const TensorSpec& spec : TensorTable(config)) {
    if (spec.name == kOutputBias) continue;
    theirs.push_back({T5TensorName(config, spec.name), spec.shape});
    if (file.tensors.contains(theirs.back().name))
      renamed[spec.name] = file.tensors.at(theirs.back().name);
  }
  Shapes shapes;
  for (const auto& [name, tensor] : file.tensors) shapes[name] = tensor.shape;
  file.tensors = std::move(renamed);
  return CheckShapes(theirs, shapes);
}

}  // namespace

absl::StatusOr<LazyCheckpoint> OpenT5Folder(const std::string& folder,
                                            const Json& config) {
  const std::string config_path = JoinPath(folder, kConfigFile);
  LazyCheckpoint checkpoint;
  CheckpointInfo& info = checkpoint.info;
  TD_ASSIGN_OR_RETURN(info.config, About(config_path, ReadT5Config(config)));
  TD_RETURN_IF_ERROR(OpenFolderTokenizer(
      folder, kT5Pieces, JsonFields(config).ReadOr("eos_token_id", 1), info));
  info.prompts = FindPrompts(config, *info.vocabularies.source);
  TD_ASSIGN_OR_RETURN(FolderWeights weights, OpenFolderWeights(folder));
  TD_RETURN_IF_ERROR(
      About(weights.path, Canonicalize(info.config, weights.file)));
  TD_ASSIGN_OR_RETURN(checkpoint.read,
                      ReaderOf(std::move(weights), info.config));
  return checkpoint;
}

absl::StatusOr<FolderFiles> T5Files(const Checkpoint& checkpoint) {
  const CheckpointInfo& info = checkpoint.info;
  const Tokenizer& vocabulary = *info.vocabularies.source;
  // transformers makes the sentinels anew, unless they are among the added
  // tokens.
  const int sentinels = OwnPieces(vocabulary) < vocabulary.size()
                            ? 0
                            : std::min(100, info.config.spare_rows);
  FolderFiles files = TokenizerFiles(
      vocabulary, kT5Pieces,
      {{"tokenizer_class", "T5Tokenizer"}, {"extra_ids", sentinels}});
  Safetensors weights{.metadata = {{"format", "pt"}}};
  for (const auto& [name, tensor] : checkpoint.weights) {
    if (name != kOutputBias)
      weights.tensors[T5TensorName(info.config, name)] = tensor;
  }
  files[kWeightsFile] = Serialize(weights);
  files[kConfigFile] = DumpJson(WriteT5Config(info), 2) + "\n";
  return files;
}

std::string T5TensorName(const ModelConfig& config, const std::string& name) {
  if (name == "lm_head.weight") return name;
  const std::string last =
      name.starts_with("model.decoder") ? "layer.2." : "layer.1.";
  return absl::StrReplaceAll(
      name, {{"model.", ""},
             {"coder.layer_norm.", "coder.final_layer_norm."},
             {"layers.", "block."},
             {"relative_bias.",
              "block.0.layer.0.SelfAttention.relative_attention_bias."},
             {"self_attn.", "layer.0.SelfAttention."},
             {"self_attn_layer_norm.", "layer.0.layer_norm."},
             {"encoder_attn.", "layer.1.EncDecAttention."},
             {"encoder_attn_layer_norm.", "layer.1.layer_norm."},
             {"out_proj.", "o."},
             {"_proj.", "."},
             {"fc1.", last + (config.gated ? "DenseReluDense.wi_0."
                                           : "DenseReluDense.wi.")},
             {"gate.", last + "DenseReluDense.wi_1."},
             {"fc2.", last + "DenseReluDense.wo."},
             {"final_layer_norm.", last + "layer_norm."}});
}

}  // namespace tokendrop
