#include "text/numbers.h"

#include <re2/re2.h>
#include <unicode/uchar.h>

#include <array>
#include <string>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/unicode.h"
#include "text/number_words.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

using Groups = std::vector<std::string>;  // Runs of digits, in ASCII.

struct Number {
  std::string_view text;
  std::vector<std::string> values;  // What it may stand for, as by Value.
  Groups parts;  // If it may be a time, a date or several numbers.
  bool is_time = false;
};

// One spelling of `digits` times ten to the `power`.
std::string Value(std::string_view digits, ptrdiff_t power = 0) {
  while (digits.starts_with('0')) digits.remove_prefix(1);
  for (; digits.ends_with('0'); ++power) digits.remove_suffix(1);
  return digits.empty() ? "0" : absl::StrCat(digits, "e", power);
}

// The power of ten of a word such as "million" at the start of `rest`, or 0.
int ScaleOf(std::string_view rest) {
  static const std::array<std::pair<int, RE2>, 5> kScales = {
      {{3,
        R"(^\pZ?(?i:k\b|thousand|grand\b|tausend|mi[il]\b|mille\b|тыс|千|천))"},
       {4, R"(^\pZ?[万萬만])"},
       {6, R"(^\pZ?(?i:m\b|mio\b|mill?i?[oóõ]|milh[õã]|млн|миллион))"},
       {8, R"(^\pZ?[亿億억])"},
       {9, R"(^\pZ?(?i:bn\b|billion|mrd\b|mill?iard|млрд|миллиард))"}}};
  for (const auto& [power, word] : kScales) {
    if (RE2::PartialMatch(rest, word)) return power;
  }
  return 0;
}

Groups GroupsOf(std::string_view number) {
  Groups groups(1);
  for (const char32_t c : ToUtf32(number)) {
    const int value = u_charDigitValue(static_cast<UChar32>(c));
    if (value < 0)
      groups.emplace_back();
    else
      groups.back() += static_cast<char>('0' + value);
  }
  return groups;
}

// `rest` is the text after the number.
Number ReadNumber(std::string_view text, std::string_view rest) {
  static const RE2 kClock(
      R"(^\pZ?(?i:[ap]\.?m\b|o.clock|uhr\b|h\b|h\d|heure|[点時时시]))");
  Number number{.text = text,
                .is_time = absl::StrContains(text, ':') ||
                           RE2::PartialMatch(rest, kClock)};
  const Groups groups = GroupsOf(text);
  const std::string digits = absl::StrJoin(groups, "");
  // Three digits after a separator are taken for thousands.
  const bool is_grouped = groups.size() > 1 && groups.back().size() == 3;
  const ptrdiff_t power =
      groups.size() == 1 || is_grouped ? 0 : -std::ssize(groups.back());
  number.values = {Value(digits, power), Value(digits, power + ScaleOf(rest))};
  if (number.is_time) number.values.push_back(Value(digits));
  // "1990s" is also "the 90s".
  if (digits.size() == 4 && digits.starts_with("19") && digits.ends_with('0'))
    number.values.push_back(Value(digits.substr(2)));
  const bool may_be_several =
      absl::StrContains(text, ' ') && groups.back() != "000";
  if (!is_grouped || may_be_several) number.parts = groups;
  return number;
}

// One at a time, as a Number takes a hundred times the room of its digit.
void ForEachNumber(std::string_view text,
                   absl::FunctionRef<void(const Number&)> visit) {
  static const RE2 kNumber(
      R"(\p{Nd}{1,3}(?:[ '\x{a0}\x{202f}\x{2009}]\d{3}\b)+(?:[.,]\d+)?|\p{Nd}+(?:[.,:]\p{Nd}+)*)");
  std::string_view match;
  for (size_t at = 0;
       kNumber.Match(text, at, text.size(), RE2::UNANCHORED, &match, 1);) {
    at = OffsetOf(match, text) + match.size();
    visit(ReadNumber(match, text.substr(at)));
  }
}

// All the ways in which the numbers of a text may be met again.
class Forms {
 public:
  explicit Forms(std::string_view text) {
    ForEachNumber(text, [this](const Number& number) {
      values_.insert(number.values.begin(), number.values.end());
      for (const std::string& part : number.parts) parts_.insert(Value(part));
      if (number.is_time && !number.parts.empty())
        hours_.insert(Value(number.parts[0]));
    });
  }

  bool empty() const { return values_.empty(); }

  bool Hold(const Number& number) const {
    for (const std::string& value : number.values) {
      if (values_.contains(value)) return true;
    }
    // A time or a date, whose parts may be written apart.
    for (size_t i = 0; i < number.parts.size(); ++i) {
      const std::string& part = number.parts[i];
      const bool met = (i > 0 && part == "00") || parts_.contains(Value(part));
      if (!met && (i > 0 || !HoldOnOtherClock(number))) return false;
    }
    return !number.parts.empty();
  }

 private:
  bool HoldOnOtherClock(const Number& number) const {
    int hour = 0;
    return absl::SimpleAtoi(number.parts[0], &hour) && hour <= 24 &&
           (number.is_time ? parts_ : hours_)
               .contains(
                   Value(absl::StrCat(hour >= 12 ? hour - 12 : hour + 12)));
  }

  absl::flat_hash_set<std::string> values_;
  absl::flat_hash_set<std::string> parts_;
  absl::flat_hash_set<std::string> hours_;
};

std::vector<std::string_view> NotIn(const Forms& forms, std::string_view text) {
  std::vector<std::string_view> missing;
  ForEachNumber(text, [&](const Number& number) {
    if (!forms.Hold(number)) missing.push_back(number.text);
  });
  return missing;
}

bool IsOftenSpelledOut(std::string_view number) {
  int value = 0;
  return absl::SimpleAtoi(number, &value) &&
         (value <= 20 || (value <= 100 && value % 10 == 0));
}

}  // namespace

NumberDifference CompareNumbers(std::string_view source,
                                std::string_view translation,
                                const std::string& language) {
  const Forms given(source);
  if (given.empty()) return {};
  NumberDifference difference{.lost = NotIn(Forms(translation), source)};
  // Each look reads the whole source.
  constexpr size_t kMostLooks = 16;
  size_t looks = 0;
  for (const std::string_view number : NotIn(given, translation)) {
    const bool is_from_words =
        ++looks <= kMostLooks && SpellsOut(source, number, language);
    (is_from_words ? difference.from_words : difference.added)
        .push_back(number);
  }
  if (difference.added.empty())
    std::erase_if(difference.lost, IsOftenSpelledOut);
  return difference;
}

std::vector<std::string_view> MiswrittenNumberWords(
    std::string_view source, std::string_view translation) {
  const std::vector<SpelledNumber> spelled = FindEnglishNumbers(source);
  if (spelled.empty()) return {};
  absl::flat_hash_set<std::string> missing;
  for (const SpelledNumber& number : spelled)
    missing.insert(absl::StrCat(number.value));
  const absl::flat_hash_set<std::string> all = missing;
  bool has_stranger = false;
  // Words may be a part of a larger number, as in "forty thousand".
  for (const std::string_view number : NotIn(Forms(source), translation)) {
    const std::string digits = absl::StrJoin(GroupsOf(number), "");
    bool is_known = false;
    for (const std::string& value : all) {
      if (!absl::StrContains(digits, value)) continue;
      is_known = true;
      missing.erase(value);
    }
    has_stranger = has_stranger || !is_known;
  }
  std::vector<std::string_view> miswritten;
  for (const SpelledNumber& number : spelled) {
    if (has_stranger && missing.contains(absl::StrCat(number.value)))
      miswritten.push_back(number.words);
  }
  return miswritten;
}

}  // namespace tokendrop
