#include "model/huggingface/marian_config.h"

#include "base/json_fields.h"

namespace tokendrop {
namespace {

struct Size {
  const char* key;
  int ModelConfig::* member;
  int fallback;  // What transformers takes when the key is missing.
};

// Where two keys have one member, they must agree.
constexpr Size kSizes[] = {
    {"d_model", &ModelConfig::width, 1024},
    {"encoder_layers", &ModelConfig::encoder_layers, 12},
    {"decoder_layers", &ModelConfig::decoder_layers, 12},
    {"encoder_attention_heads", &ModelConfig::heads, 16},
    {"decoder_attention_heads", &ModelConfig::heads, 16},
    {"encoder_ffn_dim", &ModelConfig::feed_forward_width, 4096},
    {"decoder_ffn_dim", &ModelConfig::feed_forward_width, 4096},
    {"max_position_embeddings", &ModelConfig::max_positions, 1024},
    {"vocab_size", &ModelConfig::source_vocabulary_size, 58101},
    {"decoder_start_token_id", &ModelConfig::start_token, 58100},
};

// Older configs have these switches, which Marian models never turn.
constexpr std::pair<const char*, bool> kFixed[] = {
    {"normalize_before", false},
    {"normalize_embedding", false},
    {"add_final_layer_norm", false},
    {"static_position_embeddings", true}};

absl::Status CheckSupported(const Json& json) {
  JsonFields fields(json);
  if (!fields.ReadOr("tie_word_embeddings", true))
    return Invalid("tie_word_embeddings = false is not supported");
  for (const auto& [key, value] : kFixed) {
    if (fields.ReadOr(key, value) != value) {
      return Invalid(key, " = ", value ? "false" : "true", " is not supported");
    }
  }
  return fields.status();
}

}  // namespace

absl::StatusOr<ModelConfig> FromMarianConfig(const Json& json) {
  TD_RETURN_IF_ERROR(CheckSupported(json));
  ModelConfig config{.norm = NormPlacement::kPost};
  JsonFields fields(json);
  const Size* previous = nullptr;
  for (const Size& size : kSizes) {
    const int value = fields.ReadOr(size.key, size.fallback);
    TD_RETURN_IF_ERROR(fields.status());
    if (previous != nullptr && previous->member == size.member &&
        config.*size.member != value) {
      return Invalid(previous->key, " (", config.*size.member, ") and ",
                     size.key, " (", value, ") differ, which is not supported");
    }
    config.*size.member = value;
    previous = &size;
  }
  config.scale_embeddings = fields.ReadOr("scale_embedding", false);
  config.joint_vocabulary =
      fields.ReadOr("share_encoder_decoder_embeddings", true);
  config.target_vocabulary_size =
      config.joint_vocabulary
          ? config.source_vocabulary_size
          : fields.ReadOr("decoder_vocab_size", config.source_vocabulary_size);
  config.max_source_length = config.max_positions;
  const auto name = fields.ReadOr<std::string>("activation_function", "gelu");
  TD_RETURN_IF_ERROR(fields.status());
  config.activation = kActivationNames.Parse(name == "silu" ? "swish" : name)
                          .value_or(Activation::kNone);
  if (config.activation == Activation::kNone ||
      config.activation == Activation::kGeluTanh) {
    return Invalid("activation_function '", name.substr(0, 40),
                   "' is not supported; relu, swish, silu and gelu are");
  }
  TD_RETURN_IF_ERROR(Validate(config));
  return config;
}

Json ToMarianConfig(const ModelConfig& config, const SpecialIds& special) {
  Json json = {
      {"model_type", "marian"},
      {"architectures", {"MarianMTModel"}},
      {"is_encoder_decoder", true},
      {"activation_function", kActivationNames.Name(config.activation)},
      {"scale_embedding", config.scale_embeddings},
      {"share_encoder_decoder_embeddings", config.joint_vocabulary},
      {"decoder_vocab_size", config.target_vocabulary_size},
      {"pad_token_id", special.padding},
      {"eos_token_id", special.end},
      {"forced_eos_token_id", special.end}};
  for (const Size& size : kSizes) json[size.key] = config.*size.member;
  if (config.start_token < 0) json["decoder_start_token_id"] = special.padding;
  if (config.norm == NormPlacement::kPost) return json;
  json["model_type"] = config.fairseq_positions ? "m2m_100" : "pegasus";
  json["architectures"] = {config.fairseq_positions
                               ? "M2M100ForConditionalGeneration"
                               : "PegasusForConditionalGeneration"};
  json["normalize_before"] = true;  // For CTranslate2's converter.
  json["normalize_embedding"] = false;
  return json;
}

}  // namespace tokendrop
