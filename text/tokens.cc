#include "text/tokens.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "base/unicode.h"

namespace tokendrop {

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
  for (const std::string_view entry : absl::StrSplit(list, ' ')) {
    if (entry == word) return true;
  }
  return false;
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
