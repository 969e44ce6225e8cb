#ifndef TOKENDROP_TEXT_TOKENS_H_
#define TOKENDROP_TEXT_TOKENS_H_

#include <string_view>
#include <vector>

namespace tokendrop {

// Runs of letters and digits, and single other characters, as views into
// `text`. Unlike SplitWords, this parts "X's" and takes Chinese by characters.
// A point or comma between digits stays in its number.
std::vector<std::string_view> SplitTokens(std::string_view text);

// A letter, digit or accent of a script that puts spaces between words.
bool IsInWord(char32_t c);

// The word or number that `text` starts or ends with. It may be empty.
std::string_view WordAtStart(std::string_view text);
std::string_view WordAtEnd(std::string_view text);

bool HasLetter(std::string_view text);
size_t CountLetters(std::string_view text);

bool IsAmong(char32_t c, std::u32string_view characters);

// Whether `word` is one of `list`, which has a space between its words.
bool IsListed(std::string_view word, std::string_view list);

inline size_t OffsetOf(std::string_view part, std::string_view text) {
  return part.data() - text.data();
}

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_TOKENS_H_
