#ifndef TOKENDROP_BASE_LANGUAGE_H_
#define TOKENDROP_BASE_LANGUAGE_H_

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "absl/types/span.h"

namespace tokendrop {

// The shortest lower-case code of the language that `name` stands for: "de" for
// "de-AT", "DE", "deu", "German" and "Deutsch". Empty if it is no language, or
// one so rare that its code is more likely another word.
std::string PrimaryLanguage(std::string_view name);

// "Portuguese (Brazil)" for "pt-BR". What is no code stays as it is.
std::string EnglishName(const std::string& code);

// The one BCP 47 tag for every spelling of a language: "ar" for "arb_Arab",
// "pt-BR" for "pob", "zh-Hant" for "Traditional Chinese". It leaves out the
// language's usual script. Empty if `name` is no language, or is a family.
std::string CommonCode(std::string_view name);

struct LanguageMatch {
  size_t index = 0;
  bool other_region = false;  // As "pt-PT" for "pt-BR".
};

// Which of `offered`, a model's own codes, is the language `wanted`. This alone
// decides that, for every family of models and every front end. Thread-safe.
//
// The language and its script must be the same. The region only chooses among
// those that are:
//
//   wanted    offered                      match
//   Arabic    arb_Arab, arz_Arab           arb_Arab
//   zh-TW     zho_Hans, zho_Hant           zho_Hant
//   pt-BR     por, pob                     pob
//   de-CH     de                           de
//   sr-Latn   srp_Cyrl                     none
//
// A name that is no language matches only its own spelling.
std::optional<LanguageMatch> MatchLanguage(
    std::string_view wanted, absl::Span<const std::string> offered);

}  // namespace tokendrop

#endif  // TOKENDROP_BASE_LANGUAGE_H_
