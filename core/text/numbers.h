#ifndef TOKENDROP_CORE_TEXT_NUMBERS_H_
#define TOKENDROP_CORE_TEXT_NUMBERS_H_

#include <string>
#include <string_view>
#include <vector>

namespace tokendrop {

// How the numbers of a translation differ from those of its source. A number
// may take other separators and other digits, and an hour the other clock.
struct NumberDifference {
  std::vector<std::string_view> lost;   // Views into the source, in order.
  std::vector<std::string_view> added;  // Views into the translation.
};

NumberDifference CompareNumbers(std::string_view source,
                                std::string_view translation);

// Whether people often write `number` as a word.
bool IsOftenSpelledOut(std::string_view number);

// Puts the source's numbers in the places of those that the translation made of
// them, where it is plain which is which.
std::string MendNumbers(std::string_view source, std::string_view translation);

}  // namespace tokendrop

#endif  // TOKENDROP_CORE_TEXT_NUMBERS_H_
