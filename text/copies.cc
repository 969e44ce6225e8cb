#include "text/copies.h"

#include <algorithm>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/types/span.h"
#include "base/detect_language.h"
#include "base/unicode.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

// A run with fewer words in lower case may be a title or a borrowed phrase.
constexpr size_t kWordsOfACopiedRun = 4;

std::vector<std::string_view> WordsWithLetters(std::string_view text) {
  std::vector<std::string_view> words = SplitTokens(text);
  std::erase_if(words, [](std::string_view word) { return !HasLetter(word); });
  return words;
}

// As "of" and "the" are in "Lord of the Rings".
bool IsInTitle(absl::Span<const std::string_view> words, size_t at) {
  const auto leads_to_capital = [&](ptrdiff_t step) {
    for (size_t i = at, left = 3; i < words.size() && left > 0;
         i += step, --left) {
      if (IsUpper(FirstCharacter(words[i]))) return words[i].size() > 1;
      if (words[i].size() > 3) break;
    }
    return false;
  };
  return leads_to_capital(-1) && leads_to_capital(1);
}

// Of some words in a row: how many the source has, and how many of those are
// no names or symbols there.
struct Overlap {
  size_t begin = 0;
  size_t copied = 0;
  size_t ordinary = 0;
};

struct Overlaps {
  Overlaps(absl::Span<const std::string_view> given,
           absl::Span<const std::string_view> written) {
    absl::flat_hash_map<std::string, bool> is_ordinary;
    for (size_t i = 0; i < given.size(); ++i) {
      is_ordinary[Lowercase(given[i])] |= IsLower(FirstCharacter(given[i])) &&
                                          CountLetters(given[i]) > 1 &&
                                          !IsInTitle(given, i);
    }
    Overlap run;
    for (size_t i = 0; i < written.size(); ++i) {
      const auto found = is_ordinary.find(Lowercase(written[i]));
      if (found == is_ordinary.end()) {
        run = {.begin = i + 1};
        continue;
      }
      for (Overlap* overlap : {&all, &run}) {
        ++overlap->copied;
        overlap->ordinary += found->second ? 1 : 0;
      }
      if (run.ordinary >= longest_run.ordinary) longest_run = run;
    }
  }

  Overlap all;
  Overlap longest_run;
};

}  // namespace

std::optional<Untranslated> FindUntranslated(std::string_view source,
                                             std::string_view translation,
                                             const Direction& languages) {
  if (languages.target.empty() || languages.target == languages.source)
    return std::nullopt;
  const std::vector<std::string_view> given = WordsWithLetters(source);
  Untranslated whole{translation, WordsWithLetters(translation)};
  const size_t size = whole.words.size();
  const auto [all, run] = Overlaps(given, whole.words);
  const bool is_same = all.copied == size && size == given.size();
  // As "user.name" is: no phrase, but a name in a program.
  if (is_same && size > 1 && !absl::StrContains(TrimBlank(source), ' '))
    return std::nullopt;
  if (all.ordinary >= 3 && 10 * all.copied >= 9 * size) {
    whole.fault = Fault::kCopies;
    return whole;
  }
  // As the name of a dish is, which is rightly copied.
  const auto is_borrowed = [&languages](std::string_view text) {
    return !OtherLanguageOfText(text, languages.source).empty();
  };
  const bool is_mostly_copied = 2 * all.copied > size;
  if ((!is_mostly_copied || all.ordinary >= 2) &&
      !OtherLanguageOfText(translation, languages.target).empty()) {
    if (is_mostly_copied && is_borrowed(translation)) return std::nullopt;
    whole.fault = is_mostly_copied ? Fault::kCopies : Fault::kLanguage;
    return whole;
  }
  if (is_same && all.ordinary > 0) {
    const DetectedLanguage found = DetectLanguage(source, "");
    // A model that has given the words other capitals has taken them over.
    if (size > 1 && given == whole.words && found.confidence > 0 &&
        found.code == languages.source)
      whole.fault = Fault::kCopies;
    return whole;
  }
  if (run.ordinary < kWordsOfACopiedRun) return std::nullopt;
  const auto words = absl::MakeSpan(whole.words).subspan(run.begin, run.copied);
  const std::string_view text(words.front().begin(), words.back().end());
  if (OtherLanguageOfText(text, languages.target).empty() || is_borrowed(text))
    return std::nullopt;
  return Untranslated{text, {words.begin(), words.end()}, Fault::kCopies};
}

}  // namespace tokendrop
