#include "base/detect_language.h"

#include <algorithm>
#include <array>
#include <cstdio>  // CLD2's header needs it first.
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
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

constexpr size_t kMostBytesOfAText = 4096;

std::string WithoutScriptOrRegion(std::string_view name) {
  const std::string code = CommonCode(name);
  return code.substr(0, code.find('-'));
}

CLD2::Language Detectable(std::string_view name) {
  static const auto* const kByCode = [] {
    auto* languages = new absl::flat_hash_map<std::string, CLD2::Language>;
    for (const char* code : kDetectable)
      languages->emplace(CommonCode(code), CLD2::GetLanguageFromName(code));
    return languages;
  }();
  const auto found = kByCode->find(WithoutScriptOrRegion(name));
  return found == kByCode->end() ? CLD2::UNKNOWN_LANGUAGE : found->second;
}

struct Finding {
  CLD2::Language language = CLD2::UNKNOWN_LANGUAGE;
  int percent = 0;
  int bytes = 0;     // Of letters.
  double score = 0;  // About 1,000 for ordinary text in that language.

  std::string Code() const { return CommonCode(CLD2::LanguageCode(language)); }

  bool IsCloseTo(CLD2::Language other) const {
    const int relatives = CLD2::LanguageCloseSet(other);
    return Detectable(Code()) == other ||
           (relatives != 0 && CLD2::LanguageCloseSet(language) == relatives);
  }
};

// Its percentage is 0 if no language was found.
Finding RunDetector(std::string_view text, CLD2::Language hint, int flags) {
  const CLD2::CLDHints hints{.encoding_hint = CLD2::UNKNOWN_ENCODING,
                             .language_hint = hint};
  std::array<CLD2::Language, 3> likeliest{};
  std::array<int, 3> percents{};
  std::array<double, 3> scores{};
  int bytes = 0;
  int valid_bytes = 0;
  bool reliable = false;
  // CLD2 looks at the character after the last.
  const std::string padded = absl::StrCat(text, "    ");
  CLD2::ExtDetectLanguageSummaryCheckUTF8(
      padded.data(), static_cast<int>(text.size()), /*is_plain_text=*/true,
      &hints, flags, likeliest.data(), percents.data(), scores.data(),
      /*resultchunkvector=*/nullptr, &bytes, &reliable, &valid_bytes);
  Finding found{likeliest[0], percents[0], bytes, scores[0]};
  if (!reliable || Detectable(found.Code()) == CLD2::UNKNOWN_LANGUAGE)
    return {};

  // Without kana, short texts in Chinese and Japanese are taken for each other.
  const auto is_kana = [](char32_t c) { return c >= 0x3041 && c <= 0x30fa; };
  const bool are_confused =
      hint == CLD2::JAPANESE
          ? found.IsCloseTo(CLD2::CHINESE) && bytes < 40
          : hint == CLD2::CHINESE && found.language == CLD2::JAPANESE;
  if (are_confused && std::ranges::none_of(ToUtf32(text), is_kana))
    found.language = hint;
  return found;
}

// How much a text says about its language. Names say little, as they are the
// same in all.
class Evidence {
 public:
  explicit Evidence(std::string_view text) {
    size_t letters = 0;  // Of the present word.
    while (!text.empty()) {
      const char32_t c = TakeCharacter(text);
      if (IsCombining(c) || c == '\'' || c == U'’') continue;
      // In a script with no spaces, a word has about this many letters.
      const size_t longest = IsWrittenWithoutSpaces(c)  ? 2
                             : c >= 0xe00 && c < 0x10a0 ? 4
                                                        : std::string::npos;
      if (!IsLetter(c) || letters >= longest) letters = 0;
      if (!IsLetter(c)) continue;
      size_ += c < 0x3000 ? 1 : 3;
      is_latin_ = is_latin_ && (c < 0x250 || (c >= 0x1e00 && c < 0x1f00));
      all_capitals_ = all_capitals_ && IsUpper(c);
      if (letters++ > 0) continue;
      ++words_;
      ordinary_words_ += IsUpper(c) ? 0 : 1;
    }
  }

  bool IsSome() const { return ordinary_words_ > 0 || IsEnough(); }
  bool IsEnough() const {
    return size_ >= 15 &&
           (all_capitals_ ? words_ >= 5 : words_ >= 3 && ordinary_words_ >= 2);
  }

  // CLD2 seldom takes English for another language. It takes one in fifty short
  // sentences of other languages in the Latin script for English or a third.
  bool IsEnoughAgainst(CLD2::Language usual, const Finding& found) const {
    return IsEnough() &&
           (usual == CLD2::ENGLISH || usual == found.language || !is_latin_ ||
            words_ >= 30 || (words_ >= 4 && found.score >= 800));
  }

 private:
  int words_ = 0;
  int ordinary_words_ = 0;
  int size_ = 0;  // In letters, of which a Chinese character is worth three.
  bool all_capitals_ = true;
  bool is_latin_ = true;
};

// Without the words that have a capital, but for the first.
std::string WithoutNames(std::string_view text) {
  std::string rest;
  for (const std::string_view word : absl::StrSplit(text, ' ')) {
    if (rest.empty() || word.size() == 1 || !IsUpper(FirstCharacter(word)))
      absl::StrAppend(&rest, word, " ");
  }
  return rest;
}

// As in "Try our pollo alla cacciatora con funghi", where CLD2 is outweighed by
// the dish. The lists are model-written.
bool StartsInEnglish(std::string_view text) {
  constexpr size_t kMostWords = 16;
  constexpr std::string_view kOnlyEnglish =
      " and how our please that the these this try what why with you your ";
  constexpr std::string_view kAlsoEnglish =
      " a are for had have i is it like love my of some to want was we ";
  const std::vector<std::string_view> words =
      absl::StrSplit(text, absl::ByAnyChar(" ,.:!?"), absl::SkipEmpty());
  if (words.size() > kMostWords) return false;
  int count = 0;
  bool is_sure = false;
  for (size_t i = 0; i < words.size() && (i < 2 || count > 0); ++i) {
    // Not in a title, such as "The Last of Us".
    if (i + 1 < words.size() && IsUpper(FirstCharacter(words[i + 1]))) continue;
    const std::string key = absl::StrCat(
        " ", i == 0 ? Lowercase(words[i]) : std::string(words[i]), " ");
    const bool is_only_english = absl::StrContains(kOnlyEnglish, key);
    is_sure = is_sure || is_only_english;
    count += is_only_english || absl::StrContains(kAlsoEnglish, key) ? 1 : 0;
  }
  return is_sure && count >= 2;
}

struct TextFinding : Finding {
  bool is_plain = false;
};

TextFinding FindInText(std::string_view text, CLD2::Language hint) {
  constexpr int kLeastPercent = 80;
  if (text.size() > kMostBytesOfAText)
    text = text.substr(0, StartOfCharacter(text, kMostBytesOfAText));
  // CLD2 knows only composed accents.
  const std::string composed = Compose(text);
  text = composed;
  const Evidence evidence(text);
  Finding found = RunDetector(text, hint, CLD2::kCLDFlagBestEffort);
  if (found.percent > 0 && found.language != hint && evidence.IsEnough()) {
    if (hint == CLD2::ENGLISH && StartsInEnglish(text)) return {};
    // A foreign name and address may outweigh the words around them.
    const std::string rest = WithoutNames(text);
    const Finding second = RunDetector(rest, hint, CLD2::kCLDFlagBestEffort);
    if (second.percent > 0 && second.language == hint &&
        Evidence(rest).IsEnough())
      found = second;
  }
  if (!evidence.IsSome() && found.language != hint) return {};
  return {found, evidence.IsEnoughAgainst(hint, found) &&
                     found.percent >= kLeastPercent};
}

// Lines at even steps, as a file's first lines may be unlike the rest.
std::string SampleToDetect(absl::Span<const std::string> lines) {
  constexpr size_t kMostLines = 200;
  std::string sample;
  const size_t step = (lines.size() / kMostLines) + 1;
  for (size_t i = 0; i < lines.size(); i += step) {
    if (lines[i].size() <= kMostBytesOfAText)
      absl::StrAppend(&sample, lines[i], " ");
  }
  return sample;
}

}  // namespace

DetectedLanguage DetectLanguage(std::string_view text, std::string_view usual) {
  DetectedLanguage assumed{CommonCode(usual)};
  const CLD2::Language hint = Detectable(usual);
  if (hint == CLD2::UNKNOWN_LANGUAGE && !assumed.code.empty()) return assumed;
  TextFinding found = FindInText(text, hint);
  if (found.percent == 0) return assumed;
  // A hint outweighs all that tells close relatives apart.
  if (found.is_plain && CLD2::LanguageCloseSet(hint) != 0) {
    const TextFinding own = FindInText(text, CLD2::UNKNOWN_LANGUAGE);
    if (own.is_plain && own.IsCloseTo(hint)) found = own;
  }
  return {found.Code(), found.is_plain ? found.percent : found.percent / 2,
          found.is_plain};
}

std::string OtherLanguageOfText(std::string_view text,
                                std::string_view expected) {
  const CLD2::Language wanted = Detectable(expected);
  if (wanted == CLD2::UNKNOWN_LANGUAGE) return "";
  const TextFinding found = FindInText(text, wanted);
  return found.is_plain && !found.IsCloseTo(wanted) ? found.Code() : "";
}

std::string OtherLanguageOf(absl::Span<const std::string> lines,
                            std::string_view expected) {
  constexpr int kLeastBytes = 100;
  constexpr int kLeastPercent = 70;
  const CLD2::Language wanted = Detectable(expected);
  if (wanted == CLD2::UNKNOWN_LANGUAGE) return "";
  const Finding found = RunDetector(SampleToDetect(lines), wanted, /*flags=*/0);
  if (found.bytes < kLeastBytes || found.percent < kLeastPercent ||
      found.IsCloseTo(wanted))
    return "";
  return WithoutScriptOrRegion(found.Code());
}

}  // namespace tokendrop
