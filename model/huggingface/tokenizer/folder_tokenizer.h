#ifndef TOKENDROP_MODEL_HUGGINGFACE_TOKENIZER_FOLDER_TOKENIZER_H_
#define TOKENDROP_MODEL_HUGGINGFACE_TOKENIZER_FOLDER_TOKENIZER_H_

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "absl/status/status.h"
#include "model/checkpoint/checkpoint.h"

namespace tokendrop {

inline constexpr const char* kT5Pieces = "spiece.model";
inline constexpr const char* kFairseqPieces = "sentencepiece.bpe.model";

// Gives `info` the tokenizer of a folder that has the SentencePiece model
// `name`, which is one of the two above, or else tokenizer.json. Checks it
// against `info.config` and the `end` token that config.json names.
//
// The folder's special tokens become reserved pieces. Those at the end that
// name no language, such as T5's <extra_id_0>, are left out.
absl::Status OpenFolderTokenizer(const std::string& folder,
                                 const std::string& name, TokenId end,
                                 CheckpointInfo& info);

// The reverse of OpenFolderTokenizer: the SentencePiece model as `name`, and
// tokenizer_config.json with `settings` and the added tokens.
FolderFiles TokenizerFiles(const Tokenizer& vocabulary, const std::string& name,
                           nlohmann::ordered_json settings);

// The number of pieces before the added and reserved ones.
int OwnPieces(const Tokenizer& vocabulary);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_HUGGINGFACE_TOKENIZER_FOLDER_TOKENIZER_H_
