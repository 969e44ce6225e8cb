#include "core/language.h"

#include <unicode/locid.h>
#include <unicode/unistr.h>

#include <map>

#include "core/unicode.h"

namespace tokendrop {
namespace {

using CodesByName = std::map<std::string, std::string>;

const CodesByName* ListLanguages() {
  auto* codes = new CodesByName{{"cmn", "zh"}};  // Tatoeba's name for Chinese.
  for (const char* const* code = icu::Locale::getISOLanguages();
       *code != nullptr; ++code) {
    const icu::Locale locale(*code);
    (*codes)[*code] = *code;
    codes->try_emplace(locale.getISO3Language(), *code);
    // Names of rare languages would be mistaken for ordinary words.
    if (std::string_view(*code).size() != 2) continue;
    for (const icu::Locale& reader : {icu::Locale::getEnglish(), locale}) {
      icu::UnicodeString name;
      std::string text;
      locale.getDisplayLanguage(reader, name).toUTF8String(text);
      codes->try_emplace(Lowercase(text), *code);
    }
  }
  codes->erase("");
  return codes;
}

}  // namespace

std::string PrimaryLanguage(std::string_view name) {
  static const CodesByName* const kCodes = ListLanguages();
  const auto found =
      kCodes->find(Lowercase(name.substr(0, name.find_first_of("-_"))));
  return found == kCodes->end() ? "" : found->second;
}

std::string EnglishName(const std::string& code) {
  icu::UnicodeString name;
  std::string text;
  return icu::Locale(code.c_str())
      .getDisplayName(icu::Locale::getEnglish(), name)
      .toUTF8String(text);
}

}  // namespace tokendrop
