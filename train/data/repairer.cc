#include "train/data/repairer.h"

#include <functional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/language.h"
#include "base/unicode.h"
#include "text/handling/repairs.h"

namespace tokendrop {

Repairer::Repairer(Vocabularies vocabularies, const std::string& language)
    : vocabularies_(std::move(vocabularies)),
      rules_(std::make_shared<TextRules>(
          TextOptions(), PrimaryLanguage(CommonCode(language)),
          Lexicon(std::bind_front(&Tokenizer::Rarity, vocabularies_.source),
                  std::bind_front(&Tokenizer::Rarity, vocabularies_.target)),
          nullptr)) {}

std::string Repairer::operator()(std::string_view sentence) const {
  sentence = TrimBlank(sentence);
  const std::string_view tag = vocabularies_.source->LanguageTag(sentence);
  std::string text = absl::StrReplaceAll(TrimBlank(sentence.substr(tag.size())),
                                         {{kUnknownWord, kMasked}});
  if (!text.empty()) Repair(text, *rules_);
  return absl::StrCat(tag, tag.empty() ? "" : " ",
                      absl::StrReplaceAll(text, {{kMasked, kUnknownWord}}));
}

}  // namespace tokendrop
