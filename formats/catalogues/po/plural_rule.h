#ifndef TOKENDROP_FORMATS_CATALOGUES_PO_PLURAL_RULE_H_
#define TOKENDROP_FORMATS_CATALOGUES_PO_PLURAL_RULE_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tokendrop {

// The Plural-Forms of a PO header, such as "nplurals=2; plural=(n != 1);".
// Gettext's library neither computes one nor knows a language's.
struct PluralRule {
  static constexpr int kMaxForms = 10;
  static constexpr int kNumbers = 1000;

  std::string text;
  int forms = 0;
  std::vector<int> form_of;  // For each number below kNumbers.

  // Null if it is malformed, or can choose a form that it does not have.
  static std::optional<PluralRule> Parse(std::string_view text);

  // CLDR's rule for whole numbers, as catalogues usually spell it.
  static PluralRule Of(const std::string& language);
};

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_CATALOGUES_PO_PLURAL_RULE_H_
