#include "text/measures.h"

#include <unicode/currunit.h>
#include <unicode/numberformatter.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <map>
#include <mutex>

#include "absl/base/no_destructor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "base/unicode.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

enum Dimension : uint8_t { kExtent, kWeight, kVolume, kArea, kHeat, kMoney };

struct Measure {
  Dimension dimension;
  const char* id;                    // ICU's.
  std::string_view everywhere = "";  // More names, in every language.
};

constexpr Measure kMeasures[] = {
    {kExtent, "mile", "mph"},  {kExtent, "kilometer", "kilometre kph"},
    {kExtent, "yard"},         {kExtent, "meter", "metre"},
    {kExtent, "foot"},         {kExtent, "centimeter", "centimetre"},
    {kExtent, "inch"},         {kExtent, "millimeter", "millimetre"},
    {kWeight, "pound", "lbs"}, {kWeight, "kilogram", "kilo kilos"},
    {kWeight, "ounce"},        {kWeight, "gram"},
    {kVolume, "gallon"},       {kVolume, "liter", "litre"},
    {kVolume, "pint"},         {kVolume, "milliliter"},
    {kArea, "acre"},           {kArea, "hectare"},
    {kHeat, "celsius"},        {kHeat, "fahrenheit"},
    {kMoney, "USD", "$ usd"},  {kMoney, "EUR", "€ eur"},
    {kMoney, "GBP", "£ gbp"},  {kMoney, "JPY", "¥ jpy"},
    {kMoney, "INR", "₹ inr"},  {kMoney, "CHF", "chf"},
    {kMoney, "RUB", "₽"},      {kMoney, "CNY", "¥ cny"}};

// A bit for each of kMeasures. A name may have several, as "pounds" has.
using Measures = uint32_t;

Measures WithTheirKin(Measures some) {
  Measures kin = 0;
  for (; some != 0; some &= some - 1) {
    for (size_t i = 0; i < std::size(kMeasures); ++i) {
      if (kMeasures[i].dimension == kMeasures[std::countr_zero(some)].dimension)
        kin |= 1U << i;
    }
  }
  return kin;
}

// What `language` writes after `value` of a measure.
std::string NameAfter(int value, const Measure& measure, UNumberUnitWidth width,
                      const std::string& language) {
  UErrorCode error = U_ZERO_ERROR;
  const icu::MeasureUnit unit =
      measure.dimension == kMoney
          ? icu::CurrencyUnit(icu::StringPiece(measure.id), error)
          : icu::MeasureUnit::forIdentifier(measure.id, error);
  std::string text;
  icu::number::NumberFormatter::withLocale(icu::Locale(language.c_str()))
      .unit(unit)
      .unitWidth(width)
      .precision(icu::number::Precision::integer())
      .formatInt(value, error)
      .toString(error)
      .toUTF8String(text);
  std::erase_if(text, absl::ascii_isdigit);
  return U_SUCCESS(error) ? std::string(TrimBlank(text)) : "";
}

class MeasureNames {
 public:
  // The names of English and of `language`.
  static const MeasureNames& Of(const std::string& language) {
    static std::mutex mutex;
    static absl::NoDestructor<std::map<std::string, MeasureNames>> all;
    const std::scoped_lock lock(mutex);
    return all->try_emplace(language, language).first->second;
  }

  explicit MeasureNames(const std::string& language) {
    for (size_t i = 0; i < std::size(kMeasures); ++i) {
      for (const std::string_view name :
           absl::StrSplit(kMeasures[i].everywhere, ' ', absl::SkipEmpty()))
        by_name_[std::string(name)] |= 1U << i;
      Learn(i, "en");
      if (!language.empty() && language != "en") Learn(i, language);
    }
    by_name_.erase("in");
  }

  // A name of one letter is only one after a number. A long one may have an
  // ending, as in "Metern".
  Measures Find(std::string_view token, bool follows_number) const {
    std::string name = Lowercase(token);
    if (name.size() == 1 && HasLetter(name) && !follows_number) return 0;
    for (int cut = 0; cut <= 2 && (cut == 0 || name.size() >= 5); ++cut) {
      if (const auto found = by_name_.find(name); found != by_name_.end())
        return found->second;
      name.pop_back();
    }
    return 0;
  }

 private:
  void Learn(size_t i, const std::string& language) {
    const Measure& measure = kMeasures[i];
    const auto learn = [&](int value, UNumberUnitWidth width) {
      const std::string name =
          Lowercase(NameAfter(value, measure, width, language));
      const std::vector<std::string_view> tokens = SplitTokens(name);
      for (const std::string_view token : tokens) {
        // Either word of "livres sterling" may stand alone.
        if (HasLetter(token) &&
            (token == tokens.back() ||
             (measure.dimension == kMoney && token.size() > 3)))
          by_name_[std::string(token)] |= 1U << i;
      }
    };
    for (const int value : {1, 2, 5}) learn(value, UNUM_UNIT_WIDTH_FULL_NAME);
    if (measure.dimension != kMoney) learn(2, UNUM_UNIT_WIDTH_SHORT);
  }

  std::map<std::string, Measures> by_name_;
};

struct Mention {
  Measures measures = 0;
  std::string_view unit;
  std::string_view quantity;  // Empty if no number stands by the unit.
};

std::vector<Mention> MentionsIn(std::string_view text,
                                const std::string& language) {
  const MeasureNames& names = MeasureNames::Of(language);
  const std::vector<std::string_view> tokens = SplitTokens(text);
  const auto is_number = [&tokens](size_t i) {
    return i < tokens.size() && absl::ascii_isdigit(tokens[i][0]);
  };
  std::vector<Mention> mentions;
  for (size_t i = 0; i < tokens.size(); ++i) {
    // The number lies in the token itself in "12km", and two back in "8-foot".
    const size_t digits = tokens[i].find_first_not_of("0123456789.,");
    if (digits == std::string_view::npos) continue;
    const bool is_linked =
        i > 1 && IsListed(tokens[i - 1], "- ° de million billion degrees");
    const size_t number = digits > 0 ? i : i - (is_linked ? 2 : 1);
    Mention mention{.unit = tokens[i].substr(digits)};
    mention.measures = names.Find(mention.unit, is_number(number));
    if (mention.measures == 0) continue;
    if (!HasLetter(mention.unit) && is_number(i + 1)) {
      mention.quantity = {tokens[i].begin(), tokens[i + 1].end()};
    } else if (is_number(number)) {
      mention.quantity = {tokens[number].begin(), tokens[i].end()};
    }
    mentions.push_back(mention);
  }
  return mentions;
}

// For each measure, how many of `mentions` may mean it.
class MeasureCounts {
 public:
  explicit MeasureCounts(const std::vector<Mention>& mentions) {
    for (const Mention& mention : mentions) {
      for (Measures rest = mention.measures; rest != 0; rest &= rest - 1)
        ++counts_[std::countr_zero(rest)];
    }
  }

  int Of(Measures measures) const {
    int most = 0;
    for (; measures != 0; measures &= measures - 1)
      most = std::max(most, counts_[std::countr_zero(measures)]);
    return most;
  }

 private:
  std::array<int, std::size(kMeasures)> counts_{};
};

}  // namespace

UnitDifference CompareUnits(std::string_view source,
                            std::string_view translation,
                            const Direction& languages) {
  if (std::ranges::none_of(source, absl::ascii_isdigit)) return {};
  const std::vector<Mention> given = MentionsIn(source, languages.source);
  Measures measured = 0;
  for (const Mention& mention : given)
    measured |= mention.quantity.empty() ? 0 : mention.measures;
  if (measured == 0) return {};
  const std::vector<Mention> written =
      MentionsIn(translation, languages.target);
  const MeasureCounts in_source(given);
  const MeasureCounts in_translation(written);
  UnitDifference difference;
  Measures added = 0;
  for (const Mention& mention : written) {
    const Measures own = mention.measures;
    if (mention.quantity.empty() || (own & WithTheirKin(measured)) == 0 ||
        in_translation.Of(own) <= in_source.Of(own))
      continue;
    added |= own;
    difference.added.push_back(mention.unit);
  }
  for (const Mention& mention : given) {
    const Measures meant = mention.measures & WithTheirKin(added);
    if (mention.quantity.empty() || meant == 0 ||
        in_translation.Of(mention.measures) >= in_source.Of(mention.measures))
      continue;
    const bool is_one = WordAtStart(mention.quantity) == "1";
    difference.lost.push_back(
        {mention.quantity, mention.unit,
         HasLetter(mention.unit) && !languages.target.empty()
             ? NameAfter(is_one ? 1 : 5, kMeasures[std::countr_zero(meant)],
                         UNUM_UNIT_WIDTH_FULL_NAME, languages.target)
             : ""});
  }
  return difference;
}

}  // namespace tokendrop
