#ifndef TOKENDROP_MODEL_HUGGINGFACE_MARIAN_CONFIG_H_
#define TOKENDROP_MODEL_HUGGINGFACE_MARIAN_CONFIG_H_

#include <nlohmann/json_fwd.hpp>

#include "absl/status/statusor.h"
#include "model/transformer/config.h"
#include "model/vocabulary/tokenizer.h"

// The config.json that transformers' Marian, Pegasus and M2M100 have in common.
namespace tokendrop {

// Refuses, by its key, each setting that changes the arithmetic in a way that
// ModelConfig cannot say. Missing keys have Marian's values.
absl::StatusOr<ModelConfig> FromMarianConfig(
    const nlohmann::ordered_json& json);

// A zero start vector is given as the padding token, whose embedding the caller
// must make zero.
nlohmann::ordered_json ToMarianConfig(const ModelConfig& config,
                                      const SpecialIds& special);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_HUGGINGFACE_MARIAN_CONFIG_H_
