#include "model/vocabulary/prompt.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/json_fields.h"

namespace tokendrop {

void WritePrompts(const std::vector<Prompt>& prompts, Json& object) {
  for (const Prompt& prompt : prompts) {
    object["prompts"].push_back({{"source_language", prompt.direction.source},
                                 {"target_language", prompt.direction.target},
                                 {"prefix", prompt.prefix},
                                 {"first", prompt.first}});
  }
}

absl::StatusOr<std::vector<Prompt>> ReadPrompts(const Json& object) {
  std::vector<Prompt> prompts;
  for (const Json& entry : object.value("prompts", Json::array())) {
    Prompt& prompt = prompts.emplace_back();
    JsonFields fields(entry);
    fields.Read("source_language", prompt.direction.source);
    fields.Read("target_language", prompt.direction.target);
    fields.Read("prefix", prompt.prefix);
    fields.Read("first", prompt.first);
    TD_RETURN_IF_ERROR(About("prompts", fields.status()));
  }
  return prompts;
}

absl::StatusOr<Prompt> ChoosePrompt(const std::vector<Prompt>& prompts,
                                    const Direction& wanted,
                                    const Direction& usual) {
  std::vector<Direction> offered;
  for (const Prompt& prompt : prompts) {
    if (NamesALanguage(prompt)) offered.push_back(prompt.direction);
  }
  Prompt chosen;
  TD_ASSIGN_OR_RETURN(chosen.direction,
                      ChooseDirection(offered, wanted, usual));
  const auto& [source, target] = chosen.direction;
  for (const auto& [direction, prefix, first] : prompts) {
    if (direction == chosen.direction || direction == Direction{source, ""})
      chosen.prefix = prefix;
    if (direction == chosen.direction || direction == Direction{"", target})
      chosen.first = first;
  }
  return chosen;
}

PromptIds EncodePrompt(const Prompt& prompt, const Vocabularies& vocabularies) {
  const TokenId whole = vocabularies.source->FindReserved(prompt.prefix);
  return {.prefix = whole >= 0 ? std::vector{whole}
                               : vocabularies.source->Encode(prompt.prefix),
          .first = vocabularies.target->FindReserved(prompt.first)};
}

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
