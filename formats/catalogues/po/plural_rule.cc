#include "formats/catalogues/po/plural_rule.h"

#include <re2/re2.h>
#include <unicode/plurrule.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <functional>
#include <memory>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/language.h"

namespace tokendrop {
namespace {

struct KnownRule {
  int forms = 0;
  std::string_view expression;
};

// Every way in which one of CLDR's languages groups the whole numbers. The
// first is also gettext's own default.
constexpr KnownRule kKnownRules[] = {
    {2, "(n != 1)"},
    {1, "0"},
    {2, "(n > 1)"},
    {2, "(n%10!=1 || n%100==11)"},
    {2, "(n%10==4 || n%10==6 || n%10==9)"},
    {2, "(n>1 && (n<11 || n>99))"},
    {3, "(n==1 ? 0 : n==0 || (n%100>0 && n%100<20) ? 1 : 2)"},
    {3,
     "(n%10==1 && n%100!=11 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || "
     "n%100>=20) ? 1 : 2)"},
    {3, "(n==1 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2)"},
    {3, "(n==1 ? 0 : n>=2 && n<=4 ? 1 : 2)"},
    {3,
     "(n%10==1 && n%100!=11 ? 0 : n%10>=2 && (n%100<10 || n%100>=20) ? 1 : 2)"},
    {3, "(n%10==0 || (n%100>=11 && n%100<=19) ? 0 : n%10==1 ? 1 : 2)"},
    {3, "(n==1 ? 0 : n==2 ? 1 : 2)"},
    {3, "(n==0 ? 0 : n==1 ? 1 : 2)"},
    {3, "(n<=1 ? 0 : n<=10 ? 1 : 2)"},
    {4, "(n%100==1 ? 0 : n%100==2 ? 1 : n%100==3 || n%100==4 ? 2 : 3)"},
    {4, "(n==1 || n==11 ? 0 : n==2 || n==12 ? 1 : n>2 && n<20 ? 2 : 3)"},
    {4, "(n%10==1 ? 0 : n%10==2 ? 1 : n%20==0 ? 2 : 3)"},
    {4,
     "(n%10==1 && n%100!=11 ? 0 : n==2 ? 1 : n%10>=2 && (n%100<10 || "
     "n%100>=20) ? 2 : 3)"},
    {4,
     "(n%100/10==1 || n%100/10==7 || n%100/10==9 ? 3 : n%10==1 ? 0 : n%10==2 ? "
     "1 : n%10==3 || n%10==4 || n%10==9 ? 2 : 3)"},
    {5, "(n==1 ? 0 : n==2 ? 1 : n>=3 && n<=6 ? 2 : n>=7 && n<=10 ? 3 : 4)"},
    {5,
     "(n==1 ? 0 : n==2 ? 1 : n==0 || (n%100>=3 && n%100<=10) ? 2 : n%100>=11 "
     "&& n%100<=19 ? 3 : 4)"},
    {6,
     "(n==0 ? 0 : n==1 ? 1 : n==2 ? 2 : n%100>=3 && n%100<=10 ? 3 : n%100>=11 "
     "? 4 : 5)"},
    {6, "(n==0 ? 0 : n==1 ? 1 : n==2 ? 2 : n==3 ? 3 : n==6 ? 4 : 5)"},
    {6, "(n==0 ? 0 : n==1 ? 1 : n%20==2 ? 2 : n%20==3 ? 3 : n%20==1 ? 4 : 5)"},
};

// Computes C's expression in `n` while reading it. Its length bounds the depth.
class PluralExpression {
 public:
  static constexpr size_t kMaxBytes = 1000;

  PluralExpression(std::string_view text, uint64_t n) : rest_(text), n_(n) {}

  std::optional<uint64_t> Value() {
    const uint64_t value = Choice();
    if (is_malformed_ || !absl::StripAsciiWhitespace(rest_).empty())
      return std::nullopt;
    return value;
  }

 private:
  struct Operator {
    std::string_view sign;
    int strength = 0;
    uint64_t (*apply)(uint64_t, uint64_t) = nullptr;
  };

  template <typename Function>
  static uint64_t Apply(uint64_t a, uint64_t b) {
    return Function()(a, b);
  }

  static const Operator* OperatorAt(std::string_view text) {
    static constexpr Operator kOperators[] = {
        {"||", 1, Apply<std::logical_or<>>},
        {"&&", 2, Apply<std::logical_and<>>},
        {"==", 3, Apply<std::equal_to<>>},
        {"!=", 3, Apply<std::not_equal_to<>>},
        {"<=", 4, Apply<std::less_equal<>>},
        {">=", 4, Apply<std::greater_equal<>>},
        {"<", 4, Apply<std::less<>>},
        {">", 4, Apply<std::greater<>>},
        {"+", 5, Apply<std::plus<>>},
        {"-", 5, Apply<std::minus<>>},
        {"*", 6, Apply<std::multiplies<>>},
        {"/", 6, [](uint64_t a, uint64_t b) { return b == 0 ? 0 : a / b; }},
        {"%", 6, [](uint64_t a, uint64_t b) { return b == 0 ? 0 : a % b; }}};
    for (const Operator& known : kOperators) {
      if (text.starts_with(known.sign)) return &known;
    }
    return nullptr;
  }

  bool Take(std::string_view sign) {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    return absl::ConsumePrefix(&rest_, sign);
  }

  uint64_t Choice() {
    const uint64_t condition = Operations(1);
    if (!Take("?")) return condition;
    const uint64_t if_true = Choice();
    if (!Take(":")) is_malformed_ = true;
    const uint64_t if_false = Choice();
    return condition != 0 ? if_true : if_false;
  }

  uint64_t Operations(int least_strength) {
    for (uint64_t value = Operand();;) {
      const Operator* next =
          OperatorAt(absl::StripLeadingAsciiWhitespace(rest_));
      if (next == nullptr || next->strength < least_strength) return value;
      Take(next->sign);
      value = next->apply(value, Operations(next->strength + 1));
    }
  }

  uint64_t Operand() {
    if (Take("n")) return n_;
    if (Take("!")) return Operand() == 0 ? 1 : 0;
    uint64_t value = 0;
    if (Take("(")) {
      value = Choice();
      if (!Take(")")) is_malformed_ = true;
      return value;
    }
    const char* end = std::from_chars(rest_.begin(), rest_.end(), value).ptr;
    if (end == rest_.begin()) is_malformed_ = true;
    rest_.remove_prefix(end - rest_.begin());
    return value;
  }

  std::string_view rest_;
  uint64_t n_;
  bool is_malformed_ = false;
};

// For each number, the place of its category among those that whole numbers
// have, in CLDR's order. Empty for a language that CLDR does not know.
std::vector<int> CldrFormsOf(const std::string& language) {
  UErrorCode error = U_ZERO_ERROR;
  const icu::Locale locale =
      icu::Locale::forLanguageTag(CommonCode(language), error);
  const std::unique_ptr<icu::StringEnumeration> known(
      icu::PluralRules::getAvailableLocales(error));
  const std::unique_ptr<icu::PluralRules> rules(
      icu::PluralRules::forLocale(locale, error));
  if (U_FAILURE(error)) return {};
  const char* name = known->next(nullptr, error);
  while (name != nullptr && std::string_view(name) != locale.getLanguage())
    name = known->next(nullptr, error);
  if (name == nullptr) return {};
  std::vector<int> form_of(PluralRule::kNumbers, -1);
  int form = 0;
  for (const char* category : {"zero", "one", "two", "few", "many", "other"}) {
    for (int n = 0; n < PluralRule::kNumbers; ++n) {
      if (rules->select(n) == icu::UnicodeString(category)) form_of[n] = form;
    }
    if (std::ranges::count(form_of, form) > 0) ++form;
  }
  return form_of;
}

bool Gives(const KnownRule& rule, const std::vector<int>& form_of) {
  for (size_t n = 0; n < form_of.size(); ++n) {
    if (std::cmp_not_equal(*PluralExpression(rule.expression, n).Value(),
                           form_of[n]))
      return false;
  }
  return true;
}

}  // namespace

std::optional<PluralRule> PluralRule::Parse(std::string_view text) {
  static const RE2 kForms(R"(nplurals\s*=\s*(\d+))");
  static const RE2 kExpression(R"(\bplural\s*=([^;\n]*))");
  PluralRule rule{.text = std::string(text)};
  std::string_view expression;
  if (!RE2::PartialMatch(text, kForms, &rule.forms) || rule.forms > kMaxForms ||
      !RE2::PartialMatch(text, kExpression, &expression) ||
      expression.size() > PluralExpression::kMaxBytes)
    return std::nullopt;
  for (int n = 0; n < kNumbers; ++n) {
    const auto form = PluralExpression(expression, n).Value();
    if (!form || *form >= static_cast<uint64_t>(rule.forms))
      return std::nullopt;
    rule.form_of.push_back(static_cast<int>(*form));
  }
  return rule;
}

PluralRule PluralRule::Of(const std::string& language) {
  const std::vector<int> form_of = CldrFormsOf(language);
  const KnownRule* rule = std::ranges::find_if(
      kKnownRules,
      [&](const KnownRule& known) { return Gives(known, form_of); });
  if (rule == std::end(kKnownRules)) rule = kKnownRules;
  return *Parse(absl::StrCat("nplurals=", rule->forms,
                             "; plural=", rule->expression, ";"));
}

}  // namespace tokendrop
