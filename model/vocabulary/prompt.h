#ifndef TOKENDROP_MODEL_VOCABULARY_PROMPT_H_
#define TOKENDROP_MODEL_VOCABULARY_PROMPT_H_

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "api/direction.h"
#include "api/model_languages.h"
#include "model/vocabulary/tokenizer.h"

namespace tokendrop {

// How a model is told a direction. `prefix` goes in front of each sentence, as
// "translate English to German:", "<2de>" or "eng_Latn" does. `first` is a
// piece that each translation is made to start with, such as "deu_Latn", or
// empty.
struct Prompt {
  Direction direction;
  std::string prefix;
  std::string first;

  bool operator==(const Prompt&) const = default;
};

struct PromptIds {
  std::vector<TokenId> prefix;
  TokenId first = -1;
};
PromptIds EncodePrompt(const Prompt& prompt, const Vocabularies& vocabularies);

// As the key "prompts" of a stored object, which is left out if there are none.
void WritePrompts(const std::vector<Prompt>& prompts,
                  nlohmann::ordered_json& object);
absl::StatusOr<std::vector<Prompt>> ReadPrompts(
    const nlohmann::ordered_json& object);

// The prompt for `wanted`, by ChooseDirection, which may join two. `prompts`
// must not be empty.
absl::StatusOr<Prompt> ChoosePrompt(const std::vector<Prompt>& prompts,
                                    const Direction& wanted,
                                    const Direction& usual = {});

// Beside "<2ru>" and "<2th>", MADLAD-400 has pieces for regions, scripts and
// tasks: "<2RU>", "<2Thai>", "<2translate>". This is false for those.
bool NamesALanguage(const Prompt& prompt);

// "fra" for ">>fra<<".
std::string LanguageOfTag(std::string_view tag);

// `source` is the model's vocabulary of sources.
ModelLanguages LanguagesOf(const std::vector<Prompt>& prompts, Direction usual,
                           const Tokenizer& source);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_VOCABULARY_PROMPT_H_
