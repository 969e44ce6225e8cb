#include "text/spans.h"

#include <re2/re2.h>
#include <unicode/uchar.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/segmentation.h"
#include "base/unicode.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

const RE2& Patterns() {
  static const RE2 kPatterns(
      R"re((?i:https?://|ftp://|mailto:|\bwww\.)[^\s<>"\p{Z}\p{Pi}\p{Pf}\p{So}\x{3000}-\x{303f}\x{ff00}-\x{ff65}]+)re"
      R"re(|[\w.+-]+@[\w-]+(?:\.[\w-]+)+)re"
      R"re(|\b[\w-]+(?:\.[\w-]+)*\.(?:com|org|net|io|edu|gov)\b(?:/[^\s<>"]*)?)re"
      R"re(|```[^`]+```|`[^`\n]+`)re"
      R"re(|\{\{[^{}\n]+\}\}|[$%#]\{[^{}\n]+\}|\{(?:[\w.:$%!#<>^\[\]-]|, ?)*\})re"
      R"re(|%(?:\d+\$|\(\w+\))?[-+#0]?\d*(?:\.\d+)?(?:hh?|ll?|z)?[sdiufgexXcr@]|%%|%\d\b)re"
      R"re(|[@#][\pL_][\pL\pN_]*)re"
      R"re(|</?[A-Za-z][\w:-]*(?:\s+[\w:-]+=(?:"[^"<>]*"|'[^'<>]*'))*\s*/?>)re"
      R"re(|[:;]-?[()DP]+|<3+)re");
  return kPatterns;
}

// The punctuation after an address belongs to the sentence.
std::string_view WithoutPunctuation(std::string_view address) {
  const bool opens = absl::StrContains(address, '(');
  return address.substr(
      0, address.find_last_not_of(opens ? ".,;:!?']" : ".,;:!?')]") + 1);
}

// Fills in the kind of `span`, a match of Patterns(), or refuses it.
bool Classify(std::string_view text, Span& span) {
  const std::string_view match = span.In(text);
  const char32_t before = LastCharacter(text.substr(0, span.begin));
  if (match[0] == ':' || match[0] == ';' || match.starts_with("<3")) {
    span.kind = Span::kEmoji;
    return IsBlank(before) && !IsInWord(FirstCharacter(text.substr(span.end)));
  }
  if (match[0] == '<') {
    span.kind = Span::kTag;
    const std::string_view start = TrimBlank(text.substr(0, 64));
    return match != kUnknownWord &&
           span.begin >= OffsetOf(start, text) + LanguageTagLength(start);
  }
  if (match[0] == '%' && match[1] != '{') {
    if (absl::StrContains("diufg", match.back())) span.kind = Span::kCount;
    return before > 0x7f || !absl::ascii_isdigit(static_cast<char>(before));
  }
  if (match[0] == '@' || match[0] == '#')
    return !IsInWord(before) && before != '&';
  span.end = span.begin + WithoutPunctuation(match).size();
  return true;
}

bool Has(char32_t c, UProperty property) {
  return u_hasBinaryProperty(static_cast<UChar32>(c), property);
}

void AddEmoji(std::string_view text, std::vector<Span>& spans) {
  constexpr char32_t kAsEmoji = 0xfe0f;
  constexpr char32_t kFirstArrow = 0x2190;  // Before it lie signs such as ™.
  size_t last_end = std::string_view::npos;
  size_t previous = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const size_t begin = OffsetOf(rest, text);
    const char32_t c = TakeCharacter(rest);
    const size_t end = OffsetOf(rest, text);
    const bool starts =
        c >= kFirstArrow && (Has(c, UCHAR_EXTENDED_PICTOGRAPHIC) ||
                             Has(c, UCHAR_REGIONAL_INDICATOR));
    if (begin == last_end &&
        (starts || (c >= 0x200d && Has(c, UCHAR_EMOJI_COMPONENT)))) {
      last_end = spans.back().end = end;
    } else if (starts || c == kAsEmoji) {
      spans.push_back({starts ? begin : previous, end, Span::kEmoji});
      last_end = end;
    }
    previous = begin;
  }
}

}  // namespace

void JoinOverlapping(std::vector<Span>& spans) {
  std::ranges::stable_sort(spans, {}, &Span::begin);
  size_t kept = 0;
  for (const Span& span : spans) {
    if (kept > 0 && span.begin < spans[kept - 1].end) {
      spans[kept - 1].end = std::max(spans[kept - 1].end, span.end);
    } else {
      spans[kept++] = span;
    }
  }
  spans.resize(kept);
}

std::vector<Span> FindSpans(std::string_view text) {
  std::vector<Span> spans;
  std::string_view match;
  for (size_t at = 0;
       Patterns().Match(text, at, text.size(), RE2::UNANCHORED, &match, 1);) {
    Span span{.begin = OffsetOf(match, text)};
    at = span.end = span.begin + match.size();
    if (Classify(text, span)) spans.push_back(span);
  }
  AddEmoji(text, spans);
  JoinOverlapping(spans);
  return spans;
}

bool IsFilledInOrder(std::string_view span) {
  static const RE2 kUnnamed(R"(^\w*(?:%[-+#.\d]*[a-zA-Z@]|\{(?::[^{}]*)?\}))");
  return RE2::PartialMatch(span, kUnnamed);
}

}  // namespace tokendrop
