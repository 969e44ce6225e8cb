#include "model/transformer/config.h"

#include "core/json_fields.h"

namespace tokendrop {
namespace {

struct SizeField {
  const char* key;
  int ModelConfig::* member;
  int least;
  int most;
};

constexpr SizeField kSizes[] = {
    {"width", &ModelConfig::width, 2, 1 << 14},
    {"feed_forward_width", &ModelConfig::feed_forward_width, 1, 1 << 16},
    {"heads", &ModelConfig::heads, 1, 256},
    {"encoder_layers", &ModelConfig::encoder_layers, 1, 256},
    {"decoder_layers", &ModelConfig::decoder_layers, 1, 256},
    {"source_vocabulary_size", &ModelConfig::source_vocabulary_size, 2,
     1 << 22},
    {"target_vocabulary_size", &ModelConfig::target_vocabulary_size, 2,
     1 << 22},
    {"max_source_length", &ModelConfig::max_source_length, 8, 1 << 14},
    {"max_positions", &ModelConfig::max_positions, 8, 1 << 14},
    {"start_token", &ModelConfig::start_token, -1, 1 << 22},
};

}  // namespace

absl::Status Validate(const ModelConfig& config) {
  for (const SizeField& field : kSizes) {
    TD_RETURN_IF_ERROR(
        CheckRange(field.key, config.*field.member, field.least, field.most));
  }
  if (config.width % 2 != 0 || config.width % config.heads != 0) {
    return Invalid("width (", config.width,
                   ") must be even and a multiple of heads (", config.heads,
                   ")");
  }
  if (config.joint_vocabulary &&
      config.source_vocabulary_size != config.target_vocabulary_size) {
    return Invalid("a joint vocabulary cannot have two sizes");
  }
  TD_RETURN_IF_ERROR(CheckRange("start_token", config.start_token, -1,
                                config.target_vocabulary_size - 1));
  return CheckRange("max_source_length", config.max_source_length, 1,
                    config.max_positions);
}

Json ToJson(const ModelConfig& config) {
  Json json;
  for (const SizeField& field : kSizes) json[field.key] = config.*field.member;
  json["norm"] = kNormPlacementNames.Name(config.norm);
  json["activation"] = kActivationNames.Name(config.activation);
  json["scale_embeddings"] = config.scale_embeddings;
  json["joint_vocabulary"] = config.joint_vocabulary;
  return json;
}

absl::StatusOr<ModelConfig> ModelConfigFromJson(const Json& json) {
  ModelConfig config;
  JsonFields fields(json);
  for (const SizeField& field : kSizes) {
    fields.Read(field.key, config.*field.member);
  }
  fields.Read("norm", kNormPlacementNames, config.norm);
  fields.Read("activation", kActivationNames, config.activation);
  fields.Read("scale_embeddings", config.scale_embeddings);
  fields.Read("joint_vocabulary", config.joint_vocabulary);
  TD_RETURN_IF_ERROR(fields.status());
  TD_RETURN_IF_ERROR(Validate(config));
  return config;
}

}  // namespace tokendrop
