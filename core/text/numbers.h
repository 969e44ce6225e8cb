#ifndef TOKENDROP_CORE_TEXT_NUMBERS_H_
#define TOKENDROP_CORE_TEXT_NUMBERS_H_

#include <string_view>
#include <vector>

namespace tokendrop {

// How the numbers of a translation differ from those of its source. A number
// may take other separators and other digits, and an hour the other clock.
struct NumberDifference {
  std::vector<std::string_view> lost;   // Views into the source, in order.
  std::vector<std::string_view> added;  // Views into the translation.
};

// A small or round number is often written as a word. So it counts as lost only
// if some number was added, which may have taken its place.
NumberDifference CompareNumbers(std::string_view source,
                                std::string_view translation);

}  // namespace tokendrop

#endif  // TOKENDROP_CORE_TEXT_NUMBERS_H_
