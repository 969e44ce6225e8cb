#include "base/detect_language.h"

#include <algorithm>
#include <array>
#include <cstdio>  // CLD2's header needs it first.

#include "absl/strings/str_cat.h"
#include "base/language.h"
#include "base/unicode.h"
#include "cld2/public/compact_lang_det.h"
#include "cld2/public/encodings.h"

namespace tokendrop {
namespace {

// What CLD2's smaller tables tell apart, by its own codes. It would take any
// other language for the nearest of these.
constexpr std::array kDetectable = {
    "af", "ar", "az", "be", "bg", "bn", "bs", "ca", "ceb", "cs", "cy",
    "da", "de", "el", "en", "es", "et", "eu", "fa", "fi",  "fr", "ga",
    "gd", "gl", "gu", "hi", "hr", "ht", "hu", "hy", "id",  "is", "it",
    "iw", "ja", "jw", "ka", "kk", "km", "kn", "ko", "ky",  "lg", "lo",
    "lt", "lv", "mg", "mk", "ml", "mr", "ms", "mt", "my",  "ne", "nl",
    "no", "ny", "or", "pa", "pl", "pt", "ro", "ru", "rw",  "si", "sk",
    "sl", "sq", "sr", "st", "su", "sv", "sw", "ta", "te",  "tg", "th",
    "tl", "tr", "uk", "ur", "uz", "vi", "yi", "zh"};

CLD2::Language Detectable(std::string_view name) {
  const std::string wanted = PrimaryLanguage(name);
  for (const char* code : kDetectable) {
    if (!wanted.empty() && PrimaryLanguage(code) == wanted)
      return CLD2::GetLanguageFromName(code);
  }
  return CLD2::UNKNOWN_LANGUAGE;
}

// Lines at even steps, as a file's first lines may be unlike the rest.
std::string SampleToDetect(absl::Span<const std::string> lines) {
  constexpr size_t kMostLines = 200;
  constexpr size_t kLongestLine = 4096;
  std::string sample;
  const size_t step = (lines.size() / kMostLines) + 1;
  for (size_t i = 0; i < lines.size(); i += step) {
    if (lines[i].size() <= kLongestLine)
      absl::StrAppend(&sample, lines[i], " ");
  }
  return sample;
}

}  // namespace

std::string OtherLanguageOf(absl::Span<const std::string> lines,
                            std::string_view expected) {
  constexpr int kLeastBytes = 100;
  constexpr int kLeastPercent = 70;
  const CLD2::Language wanted = Detectable(expected);
  if (wanted == CLD2::UNKNOWN_LANGUAGE) return "";

  const std::string sample = SampleToDetect(lines);
  const CLD2::CLDHints hints{.encoding_hint = CLD2::UNKNOWN_ENCODING,
                             .language_hint = wanted};
  std::array<CLD2::Language, 3> likeliest{};
  std::array<int, 3> percents{};
  std::array<double, 3> scores{};
  int bytes = 0;
  int valid_bytes = 0;
  bool reliable = false;
  CLD2::ExtDetectLanguageSummaryCheckUTF8(
      sample.data(), static_cast<int>(sample.size()), /*is_plain_text=*/true,
      &hints, /*flags=*/0, likeliest.data(), percents.data(), scores.data(),
      /*resultchunkvector=*/nullptr, &bytes, &reliable, &valid_bytes);
  if (!reliable || bytes < kLeastBytes || percents[0] < kLeastPercent)
    return "";

  // Short labels in traditional Chinese are taken for Japanese.
  const auto is_kana = [](char32_t c) { return c >= 0x3041 && c <= 0x30fa; };
  if (likeliest[0] == CLD2::JAPANESE && wanted == CLD2::CHINESE &&
      std::ranges::none_of(ToUtf32(sample), is_kana))
    return "";

  const int relatives = CLD2::LanguageCloseSet(wanted);
  if (relatives != 0 && CLD2::LanguageCloseSet(likeliest[0]) == relatives)
    return "";
  const std::string found = PrimaryLanguage(CLD2::LanguageCode(likeliest[0]));
  return found == PrimaryLanguage(expected) ? "" : found;
}

}  // namespace tokendrop
