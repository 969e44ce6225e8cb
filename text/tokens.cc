#include "text/tokens.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/unicode.h"

namespace tokendrop {
namespace {

// Whether `at` is a point or a comma between two digits.
bool IsInNumber(std::string_view text, size_t at) {
  return (text[at] == '.' || text[at] == ',') && at > 0 &&
         at + 1 < text.size() && absl::ascii_isdigit(text[at - 1]) &&
         absl::ascii_isdigit(text[at + 1]);
}

}  // namespace

bool IsInWord(char32_t c) {
  if (c < 0x80) return absl::ascii_isalnum(static_cast<char>(c));
  return (IsLetterOrDigit(c) || IsCombining(c)) && !IsWrittenWithoutSpaces(c);
}

bool HasLetter(std::string_view text) {
  while (!text.empty()) {
    if (IsLetter(TakeCharacter(text))) return true;
  }
  return false;
}

bool IsListed(std::string_view word, std::string_view list) {
  if (word.empty() || absl::StrContains(word, ' ')) return false;
  for (size_t at = list.find(word); at != std::string_view::npos;
       at = list.find(word, at + 1)) {
    const size_t end = at + word.size();
    if ((at == 0 || list[at - 1] == ' ') &&
        (end == list.size() || list[end] == ' '))
      return true;
  }
  return false;
}

bool IsAmong(char32_t c, std::u32string_view characters) {
  return characters.find(c) != std::u32string_view::npos;
}

size_t CountLetters(std::string_view text) {
  size_t letters = 0;
  while (!text.empty()) letters += IsLetter(TakeCharacter(text)) ? 1 : 0;
  return letters;
}

std::string_view WordAtStart(std::string_view text) {
  size_t end = 0;
  for (std::string_view rest = text; !rest.empty();) {
    if (!IsInWord(TakeCharacter(rest)) && !IsInNumber(text, end)) break;
    end = OffsetOf(rest, text);
  }
  return text.substr(0, end);
}

std::string_view WordAtEnd(std::string_view text) {
  size_t begin = text.size();
  while (begin > 0) {
    const size_t before = StartOfCharacter(text, begin - 1);
    if (!IsInWord(FirstCharacter(text.substr(before))) &&
        !IsInNumber(text, before))
      break;
    begin = before;
  }
  return text.substr(begin);
}

std::vector<std::string_view> SplitTokens(std::string_view text) {
  std::vector<std::string_view> tokens;
  for (bool in_word = false; !text.empty();) {
    const char* begin = text.data();
    const char32_t c = TakeCharacter(text);
    const bool in_number = in_word && (c == '.' || c == ',') && !text.empty() &&
                           absl::ascii_isdigit(begin[-1]) &&
                           absl::ascii_isdigit(text[0]);
    if (in_word && (in_number || IsInWord(c))) {
      tokens.back() = {tokens.back().begin(), text.begin()};
      continue;
    }
    in_word = IsInWord(c);
    if (!IsBlank(c)) tokens.emplace_back(begin, text.data());
  }
  return tokens;
}

}  // namespace tokendrop
