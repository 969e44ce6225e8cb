#ifndef TOKENDROP_MODEL_VOCABULARY_PROMPT_LANGUAGES_H_
#define TOKENDROP_MODEL_VOCABULARY_PROMPT_LANGUAGES_H_

#include <string>
#include <string_view>
#include <vector>

#include "api/model_languages.h"
#include "model/vocabulary/prompt.h"
#include "model/vocabulary/tokenizer.h"

namespace tokendrop {

// Beside "<2ru>" and "<2th>", MADLAD-400 has pieces for regions, scripts and
// tasks: "<2RU>", "<2Thai>", "<2translate>". This is false for those.
bool NamesALanguage(const Prompt& prompt);

// "fra" for ">>fra<<".
std::string LanguageOfTag(std::string_view tag);

// `source` is the model's vocabulary of sources.
ModelLanguages LanguagesOf(const std::vector<Prompt>& prompts, Direction usual,
                           const Tokenizer& source);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_VOCABULARY_PROMPT_LANGUAGES_H_
