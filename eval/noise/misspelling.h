#ifndef TOKENDROP_EVAL_NOISE_MISSPELLING_H_
#define TOKENDROP_EVAL_NOISE_MISSPELLING_H_

#include <string>
#include <string_view>

#include "core/random.h"

// Ways to get one word wrong. None takes a letter from its accents or an emoji
// apart, and each returns the word as it is if it offers no opening.
namespace tokendrop {

// Deletes, inserts or replaces one character. New characters are letters of
// `sentence`, so that they suit any script.
std::string MakeTypo(std::string_view word, std::string_view sentence,
                     Random& random);

// Replaces one ASCII letter by a neighbour on a QWERTY keyboard.
std::string PressNeighbouringKey(std::string_view word, Random& random);

// Shuffles all characters but the first and last.
std::string Scramble(std::string_view word, Random& random);

// One of lower, upper and title case that the word is not in.
std::string ChangeCase(std::string_view word, Random& random);

// Removes the combining accents of Latin, Greek and Cyrillic letters.
std::string StripAccents(std::string_view word);

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_NOISE_MISSPELLING_H_
