#ifndef TOKENDROP_MODEL_HUGGINGFACE_MARIAN_CONFIG_H_
#define TOKENDROP_MODEL_HUGGINGFACE_MARIAN_CONFIG_H_

#include <nlohmann/json_fwd.hpp>

#include "absl/status/statusor.h"
#include "model/transformer/config.h"
#include "model/vocabulary/tokenizer.h"

// The config.json of transformers' MarianConfig, in both directions.
namespace tokendrop {

// Refuses, by its key, each setting that changes the arithmetic in a way that
// ModelConfig cannot say.
absl::StatusOr<ModelConfig> FromMarianConfig(
    const nlohmann::ordered_json& json);

// `config` must be post-norm. A zero start vector is given as the padding
// token, whose embedding the caller must make zero.
nlohmann::ordered_json ToMarianConfig(const ModelConfig& config,
                                      const SpecialIds& special);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_HUGGINGFACE_MARIAN_CONFIG_H_
