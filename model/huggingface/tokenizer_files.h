#ifndef TOKENDROP_MODEL_HUGGINGFACE_TOKENIZER_FILES_H_
#define TOKENDROP_MODEL_HUGGINGFACE_TOKENIZER_FILES_H_

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "model/checkpoint/checkpoint.h"
#include "model/vocabulary/tokenizer.h"

namespace tokendrop {

// The reverse of OpenFolderTokenizer: the SentencePiece model as `name`, and
// tokenizer_config.json with `settings` and the added tokens.
FolderFiles TokenizerFiles(const Tokenizer& vocabulary, const std::string& name,
                           nlohmann::ordered_json settings);

// The number of pieces before the added and reserved ones.
int OwnPieces(const Tokenizer& vocabulary);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_HUGGINGFACE_TOKENIZER_FILES_H_
