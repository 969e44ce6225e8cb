#ifndef TOKENDROP_TEXT_NOISE_MISSPELLING_H_
#define TOKENDROP_TEXT_NOISE_MISSPELLING_H_

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/random.h"

// Ways to get one word wrong. None takes a letter from its accents or an emoji
// apart, and each returns the word as it is if it offers no opening.
namespace tokendrop {

// The letters and digits of a sentence, which must outlive this.
class Letters {
 public:
  explicit Letters(std::string_view sentence);

  // Each of those that differ from `avoid` is equally likely.
  std::string_view OtherThan(std::string_view avoid, Random& random) const;

 private:
  std::vector<std::string_view> letters_;
  // For each place of a letter, how many other letters come before it.
  std::map<std::string_view, std::vector<size_t>> others_before_;
};

// Deletes, inserts or replaces one character. New characters are among
// `letters`, so that they suit any script.
std::string MakeTypo(std::string_view word, const Letters& letters,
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

#endif  // TOKENDROP_TEXT_NOISE_MISSPELLING_H_
