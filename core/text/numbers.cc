#include "core/text/numbers.h"

#include <re2/re2.h>
#include <unicode/uchar.h>

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/text/tokens.h"
#include "core/unicode.h"

namespace tokendrop {
namespace {

struct Number {
  std::string_view text;
  std::vector<std::string> groups;  // Runs of digits, in ASCII.
  std::string digits;
};

std::vector<Number> NumbersOf(std::string_view text) {
  static const RE2 kNumber(
      R"(\p{Nd}{1,3}(?:[ '\x{a0}\x{202f}\x{2009}]\d{3}\b)+(?:[.,]\d+)?|\p{Nd}+(?:[.,:]\p{Nd}+)*)");
  std::vector<Number> numbers;
  std::string_view match;
  for (size_t at = 0;
       kNumber.Match(text, at, text.size(), RE2::UNANCHORED, &match, 1);
       at = OffsetOf(match, text) + match.size()) {
    Number& number =
        numbers.emplace_back(Number{.text = match, .groups = {""}});
    for (const char32_t c : ToUtf32(match)) {
      const int value = u_charDigitValue(static_cast<UChar32>(c));
      if (value < 0) {
        number.groups.emplace_back();
        continue;
      }
      number.groups.back() += static_cast<char>('0' + value);
      number.digits += number.groups.back().back();
    }
  }
  return numbers;
}

// The same for 2 and 2,000,000, one of which has the word "million", and for
// 07.
std::string_view Significant(std::string_view digits) {
  while (digits.size() > 1 && digits[0] == '0') digits.remove_prefix(1);
  while (digits.size() > 3 && digits.ends_with("000")) digits.remove_suffix(3);
  return digits;
}

// All the ways in which some numbers may be met again.
class Forms {
 public:
  explicit Forms(const std::vector<Number>& numbers) {
    for (const Number& number : numbers) {
      forms_.emplace(Significant(number.digits));
      for (const std::string& group : number.groups)
        parts_.emplace(Significant(group));
      // "1990s" is also "the 90s".
      if (number.digits.size() == 4 && number.digits.ends_with('0') &&
          number.digits.starts_with("19"))
        forms_.insert(number.digits.substr(2));
    }
  }

  bool Hold(const Number& number) const {
    const std::string_view digits = Significant(number.digits);
    if (forms_.contains(digits)) return true;
    if (digits.size() == 4 && digits.starts_with("19") &&
        digits.ends_with('0') && forms_.contains(digits.substr(2)))
      return true;
    // A time or a date, whose parts may be written apart.
    for (size_t i = 0; i < number.groups.size(); ++i) {
      const std::string& group = number.groups[i];
      const bool met =
          (i > 0 && group == "00") || parts_.contains(Significant(group));
      if (!met && (i > 0 || !HoldOnOtherClock(group))) return false;
    }
    return true;
  }

 private:
  bool HoldOnOtherClock(const std::string& group) const {
    int hour = 0;
    return absl::SimpleAtoi(group, &hour) && hour <= 24 &&
           parts_.contains(absl::StrCat(hour > 12 ? hour - 12 : hour + 12));
  }

  absl::flat_hash_set<std::string> forms_;
  absl::flat_hash_set<std::string> parts_;
};

std::vector<std::string_view> NotIn(const Forms& forms,
                                    const std::vector<Number>& numbers) {
  std::vector<std::string_view> missing;
  for (const Number& number : numbers) {
    if (!forms.Hold(number)) missing.push_back(number.text);
  }
  return missing;
}

}  // namespace

NumberDifference CompareNumbers(std::string_view source,
                                std::string_view translation) {
  const std::vector<Number> given = NumbersOf(source);
  if (given.empty()) return {};
  const std::vector<Number> written = NumbersOf(translation);
  return {.lost = NotIn(Forms(written), given),
          .added = NotIn(Forms(given), written)};
}

bool IsOftenSpelledOut(std::string_view number) {
  int value = 0;
  return absl::SimpleAtoi(number, &value) &&
         (value <= 20 || (value <= 100 && value % 10 == 0));
}

std::string MendNumbers(std::string_view source, std::string_view translation) {
  NumberDifference difference = CompareNumbers(source, translation);
  if (difference.lost.size() > difference.added.size())
    std::erase_if(difference.lost, IsOftenSpelledOut);
  if (difference.lost.size() != difference.added.size())
    return std::string(translation);
  std::string mended;
  for (size_t i = 0; i < difference.lost.size(); ++i) {
    const size_t at = OffsetOf(difference.added[i], translation);
    absl::StrAppend(&mended, translation.substr(0, at), difference.lost[i]);
    translation.remove_prefix(at + difference.added[i].size());
  }
  return mended.append(translation);
}

}  // namespace tokendrop
