#ifndef TOKENDROP_CORE_TEXT_NUMBER_WORDS_H_
#define TOKENDROP_CORE_TEXT_NUMBER_WORDS_H_

#include <string>
#include <string_view>

namespace tokendrop {

// Whether `text` has the whole `number` in words, as ICU spells it in
// `language`: "forty-eight" or "Forty eight" for "48". An empty language counts
// as English.
bool SpellsOut(std::string_view text, std::string_view number,
               const std::string& language);

// Whether a right translation of `text` may have the digits `number`: as `text`
// has them, has them in words, or has that hour on the 12-hour clock.
bool MayYield(std::string_view text, std::string_view number,
              const std::string& language);

}  // namespace tokendrop

#endif  // TOKENDROP_CORE_TEXT_NUMBER_WORDS_H_
