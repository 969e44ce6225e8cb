#ifndef TOKENDROP_TEXT_NUMBERS_H_
#define TOKENDROP_TEXT_NUMBERS_H_

#include <string>
#include <string_view>
#include <vector>

namespace tokendrop {

// How the numbers of a translation differ from those of its source. A number
// may take other separators and other digits, and an hour the other clock.
struct NumberDifference {
  std::vector<std::string_view> lost;  // Views into the source, in order.

  // Views into the translation: the numbers that the source has in words, and
  // those that it lacks altogether.
  std::vector<std::string_view> from_words;
  std::vector<std::string_view> added;
};

// A small or round number is often written as a word. So it counts as lost only
// if some number was added, which may have taken its place. `language` is the
// source's, as for SpellsOut.
NumberDifference CompareNumbers(std::string_view source,
                                std::string_view translation,
                                const std::string& language = "");

// The English number words of `source` that seem to have become other digits,
// as "ninety-seven" in a translation that has "70" and no "97".
std::vector<std::string_view> MiswrittenNumberWords(
    std::string_view source, std::string_view translation);

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_NUMBERS_H_
