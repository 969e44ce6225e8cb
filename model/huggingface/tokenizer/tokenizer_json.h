#ifndef TOKENDROP_MODEL_HUGGINGFACE_TOKENIZER_TOKENIZER_JSON_H_
#define TOKENDROP_MODEL_HUGGINGFACE_TOKENIZER_TOKENIZER_JSON_H_

#include <sentencepiece_model.pb.h>

#include <nlohmann/json_fwd.hpp>

#include "absl/status/statusor.h"

namespace tokendrop {

// The SentencePiece model that a tokenizer.json was converted from: unigram or
// BPE, with its normaliser. Throws what `json` does if a key is missing or has
// the wrong type.
absl::StatusOr<sentencepiece::ModelProto> FromTokenizerJson(
    const nlohmann::json& json);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_HUGGINGFACE_TOKENIZER_TOKENIZER_JSON_H_
