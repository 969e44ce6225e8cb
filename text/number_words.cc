#include "text/number_words.h"

#include <re2/re2.h>
#include <unicode/locid.h>
#include <unicode/rbnf.h>

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

#include "absl/base/no_destructor.h"
#include "absl/log/absl_check.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/unicode.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

std::string InWords(int32_t number, const std::string& language) {
  using Format = icu::RuleBasedNumberFormat;
  // A format is slow to make, and may not be used by two threads at once.
  static std::mutex mutex;
  static absl::NoDestructor<std::map<std::string, std::unique_ptr<Format>>>
      formats;
  const std::scoped_lock lock(mutex);
  std::unique_ptr<Format>& format = (*formats)[language];
  if (format == nullptr) {
    UErrorCode error = U_ZERO_ERROR;
    format = std::make_unique<Format>(icu::URBNF_SPELLOUT,
                                      icu::Locale(language.c_str()), error);
    ABSL_CHECK(U_SUCCESS(error)) << u_errorName(error);
  }
  icu::UnicodeString words;
  std::string text;
  return format->format(number, words).toUTF8String(text);
}

// The tokens of `text` in lower case, each between two spaces, with no hyphens.
std::string Spaced(std::string_view text) {
  const std::string plain =
      Lowercase(absl::StrReplaceAll(text, {{"\u00ad", ""}, {"-", " "}}));
  std::string spaced = " ";
  for (const std::string_view token : SplitTokens(plain))
    absl::StrAppend(&spaced, token, " ");
  return spaced;
}

}  // namespace

bool SpellsOut(std::string_view text, std::string_view number,
               const std::string& language) {
  int32_t value = 0;
  return absl::SimpleAtoi(number, &value) &&
         absl::StrContains(
             Spaced(text),
             Spaced(InWords(value, language.empty() ? "en" : language)));
}

std::vector<SpelledNumber> FindEnglishNumbers(std::string_view text) {
  static const RE2 kWords(
      R"((?i)\b(?:(?:thir|four|fif|six|seven|eigh|nine)teen|)"
      R"((?:twen|thir|for|fif|six|seven|eigh|nine)ty)"
      R"((?:[- ](?:one|two|three|four|five|six|seven|eight|nine))?)\b)");
  static const absl::NoDestructor kValues([] {
    std::map<std::string, int> values;
    for (int value = 13; value < 100; ++value)
      values[Spaced(InWords(value, "en"))] = value;
    return values;
  }());
  std::vector<SpelledNumber> found;
  std::string_view words;
  for (size_t at = 0;
       kWords.Match(text, at, text.size(), RE2::UNANCHORED, &words, 1);
       at = OffsetOf(words, text) + words.size()) {
    const auto value = kValues->find(Spaced(words));
    if (value != kValues->end()) found.push_back({words, value->second});
  }
  return found;
}

bool MayYield(std::string_view text, std::string_view number,
              const std::string& language) {
  if (absl::StrContains(text, number) || SpellsOut(text, number, language))
    return true;
  int hour = 0;
  return absl::SimpleAtoi(number, &hour) && hour > 12 && hour <= 24 &&
         MayYield(text, absl::StrCat(hour - 12), language);
}

}  // namespace tokendrop
