#include "model/vocabulary/prompt_languages.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"

namespace tokendrop {

bool NamesALanguage(const Prompt& prompt) {
  if (!prompt.prefix.starts_with("<2")) return true;
  const std::string_view code = prompt.direction.target;
  const std::string_view language = code.substr(0, code.find('_'));
  // ISO 639 has "zxx" for what is in no language.
  return language.size() <= 3 && language != "zxx" &&
         std::ranges::all_of(language, absl::ascii_islower);
}

std::string LanguageOfTag(std::string_view tag) {
  return std::string(tag.substr(2, tag.size() - 4));
}

ModelLanguages LanguagesOf(const std::vector<Prompt>& prompts, Direction usual,
                           const Tokenizer& source) {
  ModelLanguages languages{.usual = std::move(usual),
                           .reads_tags = !source.language_tags().empty()};
  languages.directions.reserve(prompts.size());
  for (const Prompt& prompt : prompts)
    languages.directions.push_back(prompt.direction);
  return languages;
}

}  // namespace tokendrop
