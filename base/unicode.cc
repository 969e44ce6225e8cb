#include "base/unicode.h"

#include <unicode/locid.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>
#include <unicode/utf8.h>
#include <unicode/uversion.h>

#include <array>
#include <cstdint>

#include "absl/log/absl_check.h"
#include "absl/strings/str_format.h"

namespace tokendrop {
namespace {

// Reads the character at `position` and moves past it; negative if invalid.
UChar32 ReadCharacter(std::string_view text, size_t& position) {
  UChar32 c = 0;
  // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): inside ICU's macro.
  U8_NEXT(text.data(), position, text.size(), c);
  return c;
}

std::string Normalize(std::string_view text,
                      const icu::Normalizer2* (*get_form)(UErrorCode&)) {
  UErrorCode error = U_ZERO_ERROR;
  const icu::Normalizer2* form = get_form(error);
  ABSL_CHECK(U_SUCCESS(error)) << u_errorName(error);
  std::string result;
  icu::StringByteSink<std::string> sink(&result);
  // ICU sorts a run of marks by insertion, so an endless one is taken in parts.
  constexpr int kMostInARun = 64;
  size_t start = 0;
  int run = 0;
  for (size_t i = 0; i < text.size();) {
    const UChar32 c = ReadCharacter(text, i);
    run = form->hasBoundaryBefore(c) ? 0 : run + 1;
    if (run < kMostInARun && i < text.size()) continue;
    form->normalizeUTF8(0, text.substr(start, i - start), sink, nullptr, error);
    start = i;
    run = 0;
  }
  ABSL_CHECK(U_SUCCESS(error)) << u_errorName(error);
  return result;
}

}  // namespace

bool IsUtf8(std::string_view text) {
  for (size_t i = 0; i < text.size();) {
    if (ReadCharacter(text, i) < 0) return false;
  }
  return true;
}

std::u32string ToUtf32(std::string_view text) {
  std::u32string result;
  result.reserve(text.size());
  for (size_t i = 0; i < text.size();) {
    const UChar32 c = ReadCharacter(text, i);
    result.push_back(c < 0 ? U'\ufffd' : static_cast<char32_t>(c));
  }
  return result;
}

void AppendUtf8(char32_t c, std::string& text) {
  std::array<char, U8_MAX_LENGTH> bytes{};
  size_t size = 0;
  U8_APPEND_UNSAFE(bytes, size, c);
  text.append(bytes.data(), size);
}

std::string ToUtf8(std::u32string_view text) {
  std::string result;
  result.reserve(text.size());
  for (const char32_t c : text) AppendUtf8(c, result);
  return result;
}

char32_t FirstCharacter(std::string_view text) {
  if (!text.empty() && U8_IS_SINGLE(text[0])) return text[0];
  return ToUtf32(text.substr(0, U8_MAX_LENGTH))[0];
}

char32_t LastCharacter(std::string_view text) {
  if (!text.empty() && U8_IS_SINGLE(text.back())) return text.back();
  if (text.size() > U8_MAX_LENGTH)
    text.remove_prefix(text.size() - U8_MAX_LENGTH);
  return text.empty() ? 0 : ToUtf32(text).back();
}

char32_t TakeCharacter(std::string_view& text) {
  size_t size = 0;
  const UChar32 c = ReadCharacter(text, size);
  text.remove_prefix(size);
  return c;
}

bool IsLetter(char32_t c) { return u_isalpha(static_cast<UChar32>(c)); }
bool IsLower(char32_t c) { return u_islower(static_cast<UChar32>(c)); }
bool IsUpper(char32_t c) { return u_isupper(static_cast<UChar32>(c)); }
bool IsPunctuation(char32_t c) { return u_ispunct(static_cast<UChar32>(c)); }
bool IsCombining(char32_t c) {
  return (U_GET_GC_MASK(static_cast<UChar32>(c)) & U_GC_M_MASK) != 0;
}
bool IsLetterOrDigit(char32_t c) { return u_isalnum(static_cast<UChar32>(c)); }

bool IsWrittenWithoutSpaces(char32_t c) {
  return (c >= 0x3000 && c <= 0x30ff) || (c >= 0x3400 && c <= 0x9fff) ||
         (c >= 0xff00 && c <= 0xff9f) || (c >= 0x20000 && c <= 0x3ffff);
}

std::string Compose(std::string_view text) {
  return Normalize(text, &icu::Normalizer2::getNFCInstance);
}

std::string Decompose(std::string_view text) {
  return Normalize(text, &icu::Normalizer2::getNFDInstance);
}

std::string PlainSpelling(char32_t c) {
  return Normalize(ToUtf8({&c, 1}), &icu::Normalizer2::getNFKCInstance);
}

std::string Lowercase(std::string_view text) {
  std::string result;
  icu::UnicodeString::fromUTF8(text)
      .toLower(icu::Locale::getRoot())
      .toUTF8String(result);
  return result;
}

std::string Uppercase(std::string_view text) {
  std::string result;
  icu::UnicodeString::fromUTF8(text)
      .toUpper(icu::Locale::getRoot())
      .toUTF8String(result);
  return result;
}

std::string Capitalize(std::string_view text) {
  std::string result;
  if (!text.empty())
    AppendUtf8(u_totitle(static_cast<UChar32>(TakeCharacter(text))), result);
  return result.append(text);
}

bool IsInvisible(char32_t c) {
  return std::u32string_view(U"\u00ad\u200b\u200e\u200f\u2060\ufeff").find(c) !=
         std::u32string_view::npos;
}

bool IsBlank(char32_t c) {
  if (c < 0xa1) return c <= U' ' || c >= 0x7f;
  return IsInvisible(c) || u_isUWhiteSpace(static_cast<UChar32>(c));
}

bool IsBlank(std::string_view text) { return TrimBlank(text).empty(); }

size_t StartOfCharacter(std::string_view text, size_t at) {
  while (at > 0 && at < text.size() && U8_IS_TRAIL(text[at])) --at;
  return at;
}

std::string_view TrimBlank(std::string_view text) {
  while (!text.empty()) {
    size_t end = 0;
    if (!IsBlank(static_cast<char32_t>(ReadCharacter(text, end)))) break;
    text.remove_prefix(end);
  }
  while (!text.empty()) {
    const size_t begin = StartOfCharacter(text, text.size() - 1);
    size_t end = begin;
    const auto last = static_cast<char32_t>(ReadCharacter(text, end));
    if (!IsBlank(last) || end < text.size()) break;
    text = text.substr(0, begin);
  }
  return text;
}

std::string Printable(std::string_view text) {
  std::string result;
  for (const char32_t c : ToUtf32(text)) {
    const bool control = c < 0x20 || (c >= 0x7f && c < 0xa0);
    const bool layout =
        (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
    if (control || layout) {
      absl::StrAppendFormat(&result, "\\u%04x", static_cast<uint32_t>(c));
    } else {
      AppendUtf8(c, result);
    }
  }
  return result;
}

std::string IcuVersion() {
  UVersionInfo version;
  u_getVersion(version);
  return absl::StrFormat("%d.%d", version[0], version[1]);
}

}  // namespace tokendrop
