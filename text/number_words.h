#ifndef TOKENDROP_TEXT_NUMBER_WORDS_H_
#define TOKENDROP_TEXT_NUMBER_WORDS_H_

#include <string>
#include <string_view>
#include <vector>

namespace tokendrop {

// Whether `text` has the whole `number` in words, as ICU spells it in
// `language`: "forty-eight" or "Forty eight" for "48". An empty language counts
// as English.
bool SpellsOut(std::string_view text, std::string_view number,
               const std::string& language);

struct SpelledNumber {
  std::string_view words;  // Into the text.
  int value = 0;
};

// The numbers from 13 to 99 that `text` has in English words. Smaller ones are
// too often no count at all, as in "no one".
std::vector<SpelledNumber> FindEnglishNumbers(std::string_view text);

// Whether a right translation of `text` may have the digits `number`: as `text`
// has them, has them in words, or has that hour on the 12-hour clock.
bool MayYield(std::string_view text, std::string_view number,
              const std::string& language);

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_NUMBER_WORDS_H_
