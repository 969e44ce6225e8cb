#ifndef TOKENDROP_MODEL_HUGGINGFACE_TOKENIZER_ADDED_TOKENS_H_
#define TOKENDROP_MODEL_HUGGINGFACE_TOKENIZER_ADDED_TOKENS_H_

#include <sentencepiece_model.pb.h>

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace tokendrop {

// The language of a piece such as "__de__" or "deu_Latn". Empty for any other.
std::string LanguageOfPiece(std::string_view piece);

// The tokens that transformers adds to a SentencePiece model. Each version has
// kept them in other files. The readers throw what `file` does if a key is
// missing or has the wrong type.
class AddedTokens {
 public:
  absl::Status ReadTokenizer(const nlohmann::json& file);  // tokenizer.json
  absl::Status ReadIds(const nlohmann::json& file);        // added_tokens.json

  // tokenizer_config.json or special_tokens_map.json.
  absl::Status ReadConfig(const nlohmann::json& file);

  // They are in no file, and have the ids from `first` on.
  void AddM2mLanguages(int first);

  // Puts them into `pieces`, which is by id, and marks them in `model` as
  // Tokenizer::Create describes.
  absl::Status AddTo(std::vector<std::string>& pieces,
                     sentencepiece::ModelProto& model) const;

 private:
  void Add(int id, const nlohmann::json& token);
  bool IsReserved(const std::string& text) const;

  std::map<int, std::string> by_id_;
  std::set<std::string> special_;
  std::vector<std::string> listed_;  // Special ones whose ids are not given.
  bool is_wmt21_ = false;
};

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_HUGGINGFACE_TOKENIZER_ADDED_TOKENS_H_
