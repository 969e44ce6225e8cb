#ifndef TOKENDROP_BASE_UNICODE_H_
#define TOKENDROP_BASE_UNICODE_H_

#include <string>
#include <string_view>

// Operations on UTF-8 text. All but IsUtf8, ToUtf32 and Printable need valid
// input.
namespace tokendrop {

bool IsUtf8(std::string_view text);

// An invalid sequence becomes U+FFFD.
std::u32string ToUtf32(std::string_view text);
std::string ToUtf8(std::u32string_view text);
void AppendUtf8(char32_t c, std::string& text);

// U+0000 for empty text.
char32_t FirstCharacter(std::string_view text);
char32_t LastCharacter(std::string_view text);

// The offset of the character that holds byte `at`, or `at` if that is the end.
size_t StartOfCharacter(std::string_view text, size_t at);

// Takes the first character off `text`, which must not be empty.
char32_t TakeCharacter(std::string_view& text);

bool IsLetter(char32_t c);
bool IsLetterOrDigit(char32_t c);
bool IsLower(char32_t c);
bool IsUpper(char32_t c);
bool IsCombining(char32_t c);
bool IsPunctuation(char32_t c);

// Chinese and Japanese, with their punctuation.
bool IsWrittenWithoutSpaces(char32_t c);

// Normalisation forms C and D, for text with fewer than 64 marks in a row.
std::string Compose(std::string_view text);
std::string Decompose(std::string_view text);

// The plain spelling of a ligature, a full-width letter or the like (NFKC).
std::string PlainSpelling(char32_t c);

// Full case mappings, the same in every locale.
std::string Lowercase(std::string_view text);
std::string Uppercase(std::string_view text);

// `text` with its first character in upper case.
std::string Capitalize(std::string_view text);

// The soft hyphen, zero-width spaces and direction marks, which have no width.
bool IsInvisible(char32_t c);

// White space, control codes and the invisible ones:
// characters that give a translator nothing to translate.
bool IsBlank(char32_t c);
bool IsBlank(std::string_view text);

// `text` without the blank characters at either end.
std::string_view TrimBlank(std::string_view text);

// `text` made safe for one line of a terminal or a log: control codes, line
// separators and direction overrides are spelled out as escapes.
std::string Printable(std::string_view text);

// The version of ICU, on which word and sentence boundaries depend.
std::string IcuVersion();

}  // namespace tokendrop

#endif  // TOKENDROP_BASE_UNICODE_H_
