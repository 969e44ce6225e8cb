#ifndef TOKENDROP_TEXT_MESSAGE_PLURALS_H_
#define TOKENDROP_TEXT_MESSAGE_PLURALS_H_

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace tokendrop {

// The numbers that one form of a plural serves.
struct PluralForm {
  std::string category;  // CLDR's: zero, one, two, few, many or other.

  // The best of them to show a model, which must write it in digits. It is 1
  // wherever the form serves 1.
  int example = 0;

  // The best but for 1, if the form serves any other number.
  std::optional<int> other_example;
};

// The form that `serves` some of the numbers from 0 to 999, with no category.
// Null if it serves none.
std::optional<PluralForm> FormThat(const std::function<bool(int)>& serves);

// The forms of `language` that serve one of those numbers, in CLDR's order.
// The last is always "other", whatever it serves. Thread-safe.
std::vector<PluralForm> PluralFormsOf(const std::string& language,
                                      bool of_ordinals = false);

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_MESSAGE_PLURALS_H_
