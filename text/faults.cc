#include "text/faults.h"

#include <re2/re2.h>

#include <algorithm>
#include <iterator>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/unicode.h"
#include "text/copies.h"
#include "text/measures.h"
#include "text/numbers.h"
#include "text/spans.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

using Views = std::vector<std::string_view>;

// One side of a translation, with its spans apart from its language.
struct Text {
  explicit Text(std::string_view text) {
    size_t at = 0;
    for (const Span& span : FindSpans(text)) {
      spans.push_back(span.In(text));
      absl::StrAppend(&prose, text.substr(at, span.begin - at), " ");
      at = span.end;
    }
    prose += text.substr(at);
    static const RE2 kEntity(R"(&#?\w+;)");
    if (absl::StrContains(prose, '&')) RE2::GlobalReplace(&prose, kEntity, " ");
    words = SplitTokens(prose);
    std::erase_if(words, [](std::string_view token) {
      return !IsLetterOrDigit(FirstCharacter(token));
    });
  }
  Text(const Text&) = delete;
  Text& operator=(const Text&) = delete;

  Views spans;
  std::string prose;
  Views words;  // Into `prose`.
};

Views LostSpans(const Text& source, const Text& translation,
                std::string_view whole) {
  absl::flat_hash_map<std::string_view, int> spare;
  for (const std::string_view span : translation.spans) ++spare[span];
  Views lost;
  size_t searched = 0;
  for (const std::string_view span : source.spans) {
    const auto found = spare.find(span);
    if (found != spare.end() && found->second-- > 0) continue;
    // Its new neighbours may have made it part of a longer span.
    if (found == spare.end() && ++searched <= 4 * kMostWarningsOfAKind &&
        absl::StrContains(whole, span))
      continue;
    lost.push_back(span);
  }
  return lost;
}

// The first run of `items` that comes `times(its length)` times in a row, as
// its place and length; a length of 0 if there is none.
template <typename Items, typename Times>
std::pair<size_t, size_t> FindLoop(const Items& items, size_t longest,
                                   Times times) {
  for (size_t period = 1; period <= longest; ++period) {
    size_t run = 0;
    for (size_t i = period; i < items.size(); ++i) {
      run = items[i] == items[i - period] ? run + 1 : 0;
      if (run >= period * (times(period) - 1)) return {i + 1 - period, period};
    }
  }
  return {};
}

// What `text` says over and over, or nothing.
std::string Repeated(const Text& text) {
  const auto [at, words] = FindLoop(
      text.words, 12, [](size_t period) { return period == 1 ? 4 : 3; });
  if (words > 0) {
    return {text.words[at].begin(), text.words[at + words - 1].end()};
  }
  for (const std::string_view word : text.words) {
    if (word.size() < 10 || !HasLetter(word)) continue;
    const std::u32string letters = ToUtf32(word);
    const auto [from, count] =
        FindLoop(letters, 8, [](size_t period) { return period == 1 ? 8 : 4; });
    if (count > 0) return ToUtf8(letters.substr(from, count));
  }
  return "";
}

// Names are copied rightly, so the source must have some words in lower case.
bool IsCopy(const Text& source, const Text& translation) {
  const auto is_lower = [](std::string_view word) {
    return !IsUpper(FirstCharacter(word)) && HasLetter(word);
  };
  if (source.words.size() < 4 ||
      std::ranges::count_if(source.words, is_lower) < 3)
    return false;
  const absl::flat_hash_set<std::string_view> given(source.words.begin(),
                                                    source.words.end());
  const size_t copied = std::ranges::count_if(
      translation.words,
      [&given](std::string_view word) { return given.contains(word); });
  return 10 * copied >=
         9 * std::max(translation.words.size(), source.words.size() * 2 / 3);
}

// A Chinese, Japanese or Korean character says as much as several letters.
size_t LettersIn(char32_t c) {
  if (c < 0x3000) return 1;
  return c < 0x3100 ? 2 : 3;  // Kana say less.
}

size_t Size(const Text& text) {
  size_t size = 0;
  for (std::string_view word : text.words) {
    while (!word.empty()) size += LettersIn(TakeCharacter(word));
  }
  return size;
}

bool HasOddLength(const Text& source, const Text& translation) {
  const size_t given = Size(source);
  const size_t written = Size(translation);
  return written > 2 * given + 20 || given > 2 * written + 10 ||
         (written == 0 && given > 0);
}

// How many letters a language needs for what English says in one.
double Wordiness(std::string_view language) {
  return IsListed(language, "de fr nl ro") ? 1.15
         : IsListed(language, "es it pt")  ? 1.08
         : IsListed(language, "ar he")     ? 0.8
                                           : 1;
}

// A short sentence may rightly shrink by half, but a long one does not.
bool LacksContent(const Text& source, const Text& translation,
                  const Direction& languages) {
  constexpr double kLeastShare = 0.65;
  constexpr double kSlack = 10;
  const double expected = static_cast<double>(Size(source)) *
                          Wordiness(languages.target) /
                          Wordiness(languages.source);
  return static_cast<double>(Size(translation)) + kSlack <
         kLeastShare * expected;
}

std::string Start(std::string_view text) {
  constexpr size_t kMostCharacters = 60;
  return ToUtf8(ToUtf32(TrimBlank(text).substr(0, 4 * kMostCharacters + 4))
                    .substr(0, kMostCharacters));
}

std::vector<Warning> FaultsOf(const Text& given, const Text& written,
                              std::string_view translation) {
  std::vector<Warning> warnings;
  const auto add = [&warnings](Fault kind, const Views& texts) {
    for (size_t i = 0; i < std::min(texts.size(), kMostWarningsOfAKind); ++i)
      warnings.push_back({kind, Start(texts[i])});
  };
  Views numbers = CompareNumbers(given.prose, written.prose).lost;
  std::ranges::copy(MiswrittenNumberWords(given.prose, written.prose),
                    std::back_inserter(numbers));
  add(Fault::kNumbers, numbers);
  add(Fault::kSpans, LostSpans(given, written, translation));
  if (const std::string loop = Repeated(written);
      !loop.empty() && Repeated(given).empty())
    add(Fault::kRepeats, {loop});
  if (IsCopy(given, written)) add(Fault::kCopies, {translation});
  if (HasOddLength(given, written)) add(Fault::kLength, {translation});
  return warnings;
}

}  // namespace

std::vector<Warning> FindFaults(std::string_view source,
                                std::string_view translation) {
  return FaultsOf(Text(source), Text(translation), translation);
}

std::vector<Warning> CheckTranslation(std::string_view source,
                                      std::string_view translation,
                                      const Direction& languages) {
  const Text given(source);
  const Text written(translation);
  std::vector<Warning> warnings = FaultsOf(given, written, translation);
  for (const UnitDifference::Lost& unit :
       CompareUnits(given.prose, written.prose, languages).lost)
    AddWarnings({{Fault::kUnits, std::string(unit.quantity)}}, warnings);
  // A model that does not know a short label may make up a sentence.
  if (Size(given) < 16 && Size(written) > 3 * Size(given) + 6)
    AddWarnings({{Fault::kLength, std::string(translation)}}, warnings);
  if (LacksContent(given, written, languages))
    warnings.push_back({Fault::kDropped, Start(source)});
  const std::optional<Untranslated> left =
      FindUntranslated(given.prose, written.prose, languages);
  if (left && left->fault &&
      std::ranges::count(warnings, Fault::kCopies, &Warning::kind) == 0)
    AddWarnings({{*left->fault, std::string(left->text)}}, warnings);
  return warnings;
}

void AddWarnings(const std::vector<Warning>& more,
                 std::vector<Warning>& warnings) {
  for (const Warning& other : more) {
    const Warning warning{other.kind, Start(other.text)};
    const auto kin =
        std::ranges::equal_range(warnings, warning.kind, {}, &Warning::kind);
    if (kin.size() < kMostWarningsOfAKind &&
        std::ranges::count(kin, warning) == 0)
      warnings.insert(kin.end(), warning);
  }
}

}  // namespace tokendrop
