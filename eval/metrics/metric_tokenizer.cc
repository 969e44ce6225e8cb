#include "eval/metrics/metric_tokenizer.h"

#include <unicode/uchar.h>
#include <unicode/uscript.h>

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/str_replace.h"
#include "base/language.h"
#include "base/segmentation.h"
#include "base/unicode.h"

namespace tokendrop {
namespace {

using Text = std::u32string;

bool IsDigit(char32_t c) { return c >= U'0' && c <= U'9'; }
bool IsNotDigit(char32_t c) { return !IsDigit(c); }
bool IsPeriodOrComma(char32_t c) { return c == U'.' || c == U','; }
bool IsHyphen(char32_t c) { return c == U'-'; }

// ASCII punctuation but for the apostrophe, comma, hyphen and period.
bool IsAsciiSymbol(char32_t c) {
  constexpr std::u32string_view kSymbols = U" !\"#$%&()*+/:;<=>?@[\\]^_`{|}~";
  return (c < U'a' || c > U'z') && kSymbols.find(c) != Text::npos;
}

bool HasCategory(char32_t c, uint32_t mask) {
  return (U_GET_GC_MASK(static_cast<UChar32>(c)) & mask) != 0;
}
bool IsNotNumber(char32_t c) { return !HasCategory(c, U_GC_N_MASK); }
bool IsPunctuation(char32_t c) { return HasCategory(c, U_GC_P_MASK); }
bool IsSymbol(char32_t c) { return HasCategory(c, U_GC_S_MASK); }

// The characters that sacreBLEU's `zh` sets apart. It means to include the
// ideographs above U+FFFF, but its bounds for them are two-character strings,
// which select U+2001 to U+2A6D instead. Published scores depend on that.
bool IsChineseToSacreBleu(char32_t c) {
  constexpr std::pair<char32_t, char32_t> kRanges[] = {
      {0x2001, 0x2a6d}, {0x2e80, 0x2fdf}, {0x2ff0, 0x303f}, {0x3100, 0x312f},
      {0x31a0, 0x31ef}, {0x3200, 0x4db5}, {0x4e00, 0x9fbb}, {0xf900, 0xfa2d},
      {0xfa30, 0xfa6a}, {0xfa70, 0xfad9}, {0xfe10, 0xfe1f}, {0xfe30, 0xfe4f},
      {0xff00, 0xffef}};
  return std::ranges::any_of(kRanges, [c](const auto& range) {
    return c >= range.first && c <= range.second;
  });
}

// Puts spaces around each character that matches.
Text SetApart(const Text& text, bool (*matches)(char32_t)) {
  Text result;
  for (const char32_t c : text) {
    if (matches(c)) {
      result += {U' ', c, U' '};
    } else {
      result += c;
    }
  }
  return result;
}

enum class Isolate : uint8_t { kFirst, kSecond };

// Puts spaces around one character of each matching pair. As with a regular
// expression, pairs are found from the left and do not overlap.
Text SplitPairs(const Text& text, bool (*first)(char32_t),
                bool (*second)(char32_t), Isolate isolate) {
  Text result;
  for (size_t i = 0; i < text.size(); ++i) {
    if (i + 1 == text.size() || !first(text[i]) || !second(text[i + 1])) {
      result += text[i];
      continue;
    }
    if (isolate == Isolate::kFirst) result += U' ';
    result += {text[i], U' ', text[i + 1]};
    if (isolate == Isolate::kSecond) result += U' ';
    ++i;
  }
  return result;
}

// The rules of mteval-v13a, which `zh` applies too.
Text SplitPunctuation(Text text) {
  text = SetApart(text, IsAsciiSymbol);
  text = SplitPairs(text, IsNotDigit, IsPeriodOrComma, Isolate::kSecond);
  text = SplitPairs(text, IsPeriodOrComma, IsNotDigit, Isolate::kFirst);
  return SplitPairs(text, IsDigit, IsHyphen, Isolate::kSecond);
}

Text Space13a(const Text& text) {
  // Each replacement sees the result of the one before.
  constexpr std::pair<std::string_view, std::string_view> kReplacements[] = {
      {"<skipped>", ""}, {"-\n", ""},   {"\n", " "},  {"&quot;", "\""},
      {"&amp;", "&"},    {"&lt;", "<"}, {"&gt;", ">"}};
  std::string line = ToUtf8(text);
  for (const auto& replacement : kReplacements) {
    absl::StrReplaceAll({replacement}, &line);
  }
  return SplitPunctuation(U' ' + ToUtf32(line) + U' ');
}

Text SpaceWords(const Text& text) {
  const std::string line = ToUtf8(text);
  Text result;
  for (const std::string_view word : SplitWords(line)) {
    result += ToUtf32(word) + U' ';
  }
  return result;
}

// Returns `text` with white space between its tokens.
Text Space(Text text, MetricTokenizer tokenizer) {
  switch (tokenizer) {
    case MetricTokenizer::k13a:
      return Space13a(text);
    case MetricTokenizer::kZh:
      text.erase(text.begin(), std::ranges::find_if_not(text, IsPythonSpace));
      return SplitPunctuation(SetApart(text, IsChineseToSacreBleu));
    case MetricTokenizer::kIntl:
      text = SplitPairs(text, IsNotNumber, IsPunctuation, Isolate::kSecond);
      text = SplitPairs(text, IsPunctuation, IsNotNumber, Isolate::kFirst);
      return SetApart(text, IsSymbol);
    case MetricTokenizer::kChar:
      return SetApart(text, [](char32_t) { return true; });
    case MetricTokenizer::kIcu:
      return SpaceWords(text);
    case MetricTokenizer::kNone:
      break;
  }
  return text;
}

MetricTokenizer TokenizerForScript(absl::Span<const std::string> lines) {
  std::map<UScriptCode, int64_t> letters;
  int64_t all = 0;
  for (const std::string& line : lines) {
    for (const char32_t c : ToUtf32(line)) {
      if (!HasCategory(c, U_GC_L_MASK)) continue;
      UErrorCode error = U_ZERO_ERROR;
      ++letters[uscript_getScript(static_cast<UChar32>(c), &error)];
      ++all;
    }
  }
  const int64_t han = letters[USCRIPT_HAN];
  const int64_t hangul = letters[USCRIPT_HANGUL];
  const int64_t kana = letters[USCRIPT_HIRAGANA] + letters[USCRIPT_KATAKANA];
  // Of the other scripts that set no words apart.
  const int64_t unspaced = letters[USCRIPT_THAI] + letters[USCRIPT_KHMER] +
                           letters[USCRIPT_LAO] + letters[USCRIPT_MYANMAR] +
                           letters[USCRIPT_TIBETAN];
  const int64_t other = all - han - kana - hangul - unspaced;
  // One East Asian character says about as much as three Latin letters.
  if (3 * (han + kana + hangul) <= other + unspaced)
    return 2 * unspaced > other ? MetricTokenizer::kIcu : MetricTokenizer::k13a;
  if (han > 10 * (kana + hangul)) return MetricTokenizer::kZh;
  return hangul > kana ? MetricTokenizer::kChar : MetricTokenizer::kIcu;
}

}  // namespace

bool IsPythonSpace(char32_t c) {
  if (c < 0x80) return (c >= 0x1c && c <= 0x20) || (c >= 0x09 && c <= 0x0d);
  return u_isUWhiteSpace(static_cast<UChar32>(c));
}

std::vector<Text> TokenizeForMetric(std::string_view text,
                                    MetricTokenizer tokenizer) {
  Text line = ToUtf32(text);
  while (!line.empty() && IsPythonSpace(line.back())) line.pop_back();
  std::vector<Text> tokens;
  bool in_token = false;
  for (const char32_t c : Space(std::move(line), tokenizer)) {
    if (IsPythonSpace(c)) {
      in_token = false;
      continue;
    }
    if (!std::exchange(in_token, true)) tokens.emplace_back();
    tokens.back() += c;
  }
  return tokens;
}

MetricTokenizer ChooseTokenizer(std::string_view target_language,
                                absl::Span<const std::string> references) {
  const std::string language = PrimaryLanguage(target_language);
  if (language == "zh") return MetricTokenizer::kZh;
  // ICU has no dictionary that parts Korean words from their endings.
  if (language == "ko") return MetricTokenizer::kChar;
  for (const char* code : {"ja", "th", "km", "lo", "my", "bo"}) {
    if (language == code) return MetricTokenizer::kIcu;
  }
  return TokenizerForScript(references);
}

}  // namespace tokendrop
