#include "model/transformer/config.h"

#include "base/json_fields.h"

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

constexpr SizeField kOptionalSizes[] = {
    {"head_width", &ModelConfig::head_width, 0, 1 << 10},
    {"spare_rows", &ModelConfig::spare_rows, 0, 1 << 22},
    {"relative_buckets", &ModelConfig::relative_buckets, 0, 1 << 10},
    {"relative_distance", &ModelConfig::relative_distance, 0, 1 << 20},
};

// Calls `visit(key, member)` for each field that a file may leave out.
template <typename Visit>
void VisitOptional(Visit visit) {
  for (const SizeField& field : kOptionalSizes) visit(field.key, field.member);
  visit("biases", &ModelConfig::biases);
  visit("rms_norm", &ModelConfig::rms_norm);
  visit("norm_epsilon", &ModelConfig::norm_epsilon);
  visit("scale_attention", &ModelConfig::scale_attention);
  visit("scale_output", &ModelConfig::scale_output);
  visit("tied_output", &ModelConfig::tied_output);
  visit("output_bias", &ModelConfig::output_bias);
  visit("fairseq_positions", &ModelConfig::fairseq_positions);
  visit("gated", &ModelConfig::gated);
  visit("fits_fp16", &ModelConfig::fits_fp16);
}

}  // namespace

absl::Status Validate(const ModelConfig& config) {
  for (const SizeField& field : kSizes) {
    TD_RETURN_IF_ERROR(
        CheckRange(field.key, config.*field.member, field.least, field.most));
  }
  for (const SizeField& field : kOptionalSizes) {
    TD_RETURN_IF_ERROR(
        CheckRange(field.key, config.*field.member, field.least, field.most));
  }
  TD_RETURN_IF_ERROR(
      CheckRange("norm_epsilon", config.norm_epsilon, 0.0F, 1.0F));
  if (const int buckets = config.relative_buckets;
      buckets > 0 && (buckets < 4 || config.relative_distance <= buckets / 2)) {
    return Invalid(
        "relative positions need at least 4 buckets, and a distance "
        "above half their number; got ",
        buckets, " and ", config.relative_distance);
  }
  if (config.scale_output && config.norm != NormPlacement::kPre)
    return Invalid("scale_output needs pre-norm");
  if (config.width % 2 != 0 ||
      (config.head_width == 0 && config.width % config.heads != 0)) {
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
  VisitOptional([&](const char* key, auto member) {
    if (config.*member != ModelConfig().*member) json[key] = config.*member;
  });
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
  VisitOptional([&](const char* key, auto member) {
    if (json.contains(key)) fields.Read(key, config.*member);
  });
  TD_RETURN_IF_ERROR(fields.status());
  TD_RETURN_IF_ERROR(Validate(config));
  return config;
}

}  // namespace tokendrop
