// Plain text has no syntax that was declared, so its spans are known by their
// look. The scanner moves through the text once:
//
//   Save %s to D:\new\data.csv with -r, or *write* to anna@example.de.
//        ^^    ^^^^^^^^^^^^^^^      ^^     ^     ^    ^^^^^^^^^^^^^^^
//
// At a sign, it tries the shapes that start with that sign. At a word, it takes
// the whole compound, such as "anna@example.de", and asks once what that is. No
// shape reads past the next sign of its own kind, which keeps the time linear.

#include "text/spans.h"

#include <re2/re2.h>
#include <unicode/uchar.h>

#include <algorithm>
#include <optional>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/segmentation.h"
#include "base/unicode.h"
#include "text/compounds.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

// What may stand on one side of a shape.
enum class Side : uint8_t { kAnything, kNoWord, kSpace };

struct Shape {
  std::string_view first;  // The signs that it may start with.
  Span::Kind kind;
  RE2 pattern;
  Side before = Side::kAnything;
  Side after = Side::kAnything;
};

constexpr char kConversion[] =
    R"(%(?:\d+\$|\([\w.]+\))?[-+#0']{0,3}(?:\d+|\*)?(?:\.(?:\d+|\*))?(?:hh?|ll?|[zL])?)";

// The first that fits counts.
absl::Span<const Shape> Shapes() {
  using enum Side;
  static const Shape kShapes[] = {
      {"{", Span::kWord,
       R"(\{\{\{[^{}\n]+\}\}\}|\{\{[^{}\n]+\}\}|\{%[^{}\n]*%\})"
       R"(|\{# [^{}\n]* #\})"
       R"(|\{[\pL\pN_.\[\]$#@-]*(?:[!:,|][^{}\n]*(?:\{\w*\}[^{}\n]*)?)?\})"
       R"(|\{ *(?:[$-][^{}\n]*|[\w.-]+(?:\([^{}\n]*\))? *)\})"},
      {"$%#", Span::kWord, R"([$%#]\{[^{}\n]+\}|\$t\([^()\n]*\)|\$\(\w+\))"},
      {"$", Span::kName, R"(\$[A-Za-z_]\w+\$?)", kNoWord},
      {"%", Span::kWord, R"(%#@\w+@|%<\w+>[-+#\d.]*[a-zA-Z]?)"},
      {"%", Span::kWord, R"(%[A-Za-z_]\w+%)", kAnything, kNoWord},
      {"%", Span::kCount, R"(%%)"},
      {"%", Span::kCount, absl::StrCat(kConversion, "[diufg]")},
      {"%", Span::kWord, absl::StrCat(kConversion, "[sexXcr@]")},
      {"%", Span::kWord, R"(%(?:L?\d|[A-Za-z]))", kAnything, kNoWord},
      {"@#", Span::kWord, R"([@#][\pL_][\pL\pN_]*(?:@[\w-]+(?:\.[\w-]+)+)?)",
       kNoWord},
      {"`", Span::kWord, "```[^`]+```|`[^`\n]+`"},
      {"<", Span::kWord, R"(<%[^<>]*%>|<(?:[a-z]+://|[\w.+-]+@)[^\s<>]+>)"},
      {"<", Span::kTag,
       R"(</?(?:[A-Za-z][\w:-]*|\d{1,3}))"
       R"((?:\s+[\w:-]+=(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+))*\s*/?>)"},
      {":;<", Span::kEmoji, R"([:;]-?[()DP]+|<3+)", kSpace, kNoWord},
      {":", Span::kEmoji, R"(:(?:[a-z][a-z\d_+-]*|[+-]1):)", kNoWord, kNoWord},
      {":", Span::kName, R"(:[a-z][a-z_]{2,})", kSpace, kNoWord},
      {">", Span::kName, R"(>>[^\s<>]+<<)"},
      {"&", Span::kName, R"(&(?:[a-z]{2,8}|#\d+|#x[[:xdigit:]]+);)"},
      {"-", Span::kName,
       R"(--[A-Za-z]\w*(?:-\w+)*(?:=[\w./:=-]*\w)?|-[b-df-hj-np-tv-xz]{2,4})"
       R"(|-[a-zB-HJ-Z])",
       kSpace, kNoWord},
      {"\\", Span::kColumn, R"((?:\\[nr])+)"},
      {"/~.\\", Span::kName,
       R"((?:(?:~|\.\.?)/|/[\w.-]+/)[\pL\pN_.+@%/-]*[\pL\pN/]|\\\\[\w.$\\-]*\w)",
       kSpace},
      {"*", Span::kName, R"(\*(?:\.\w+)+)", kSpace},
      {"[", Span::kWord, R"(\[X\d+X\])"},  // As Weblate sends any placeholder.
      {"[(", Span::kName,
       R"([\[(](?:[yY]/[nN]|[nN]/[yY])(?:/[a-zA-Z?])*[\])])"},
      {"_", Span::kName, R"(__[a-z]+__)", kNoWord, kNoWord},
  };
  return kShapes;
}

bool Allows(Side side, char32_t c) {
  if (side == Side::kSpace) return IsBlank(c) || IsAmong(c, U"([\"'“‘„«");
  return side == Side::kAnything || !IsInWord(c);
}

// As "EEE, d MMM yyyy", by which a program writes a date or a time.
bool IsDatePattern(std::string_view text) {
  static const RE2 kFields(
      R"((?:(?:Do|'T'|[yYMLdDEHhmsSZzx]+|[aA]\b)[ ,./:-]*){2,12})");
  static const RE2 kSure(R"((?:yy|YY|MM|EEE|[Hh]:mm|mm:ss))");
  constexpr size_t kLongest = 40;
  return text.size() <= kLongest && RE2::FullMatch(text, kFields) &&
         RE2::PartialMatch(text, kSure);
}

bool IsRaised(char32_t c) {
  return IsAmong(c, U"¹²³™℠") || (c >= 0x2070 && c <= 0x208e);
}

bool IsFraction(char32_t c) {
  return IsAmong(c, U"¼½¾") || (c >= 0x2150 && c <= 0x215e);
}

// Asks `stop` once for each stretch of a text, as that may take a while.
class Stopping {
 public:
  explicit Stopping(const std::function<bool()>& stop) : stop_(&stop) {}

  bool At(size_t offset) {
    constexpr size_t kStretchBytes = 16 << 10;
    if (const size_t stretch = offset / kStretchBytes; stretch != stretch_) {
      stretch_ = stretch;
      has_stopped_ = has_stopped_ || (*stop_ && (*stop_)());
    }
    return has_stopped_;
  }

 private:
  const std::function<bool()>* stop_;
  size_t stretch_ = 0;
  bool has_stopped_ = false;
};

class SpanScanner {
 public:
  explicit SpanScanner(std::string_view text) : text_(text) {}

  std::vector<Span> Run(size_t most, Stopping& stopping) && {
    if (IsDatePattern(text_)) Add(text_.size(), Span::kName);
    while (at_ < text_.size() && spans_.size() <= most && !stopping.At(at_)) {
      const std::string_view rest = text_.substr(at_);
      const char32_t c = FirstCharacter(rest);
      if (IsRaised(c) || IsFraction(c)) {
        ReadSmallPrint(c, rest);
      } else if (IsInWord(c)) {
        ReadCompound(rest);
      } else if (c == '$' && IsArgument(rest)) {
        Add(2, Span::kName);
      } else if (c == ' ' || c == '\t') {
        ReadSpaces(rest);
      } else if (c >= 0x80 || (!ReadShape(rest) && !ReadStress(rest))) {
        std::string_view after = rest;
        TakeCharacter(after);
        at_ = OffsetOf(after, text_);
      }
    }
    return std::move(spans_);
  }

 private:
  void Add(size_t size, Span::Kind kind) {
    spans_.push_back({at_, at_ + size, kind});
    at_ += size;
  }

  char32_t Before() const { return LastCharacter(text_.substr(0, at_)); }

  void ReadSmallPrint(char32_t first, std::string_view rest) {
    TakeCharacter(rest);
    while (IsRaised(FirstCharacter(rest))) TakeCharacter(rest);
    Add(OffsetOf(rest, text_) - at_,
        IsRaised(first) ? Span::kRaised : Span::kName);
  }

  void ReadCompound(std::string_view rest) {
    const std::string_view compound = CompoundAtStart(rest);
    const std::optional<Span> span = SpanOfCompound(rest, compound);
    at_ += span ? span->begin : compound.size();
    if (span) Add(span->end - span->begin, span->kind);
  }

  // "$2" is a price, unless the text also has a bare "$1".
  bool IsArgument(std::string_view rest) {
    static const RE2 kBare(R"(\$[1-9](?:$|[^\w.,]|[.,](?:\D|$)))");
    static const RE2 kFirst(R"(\$1(?:$|[^\w.,]|[.,](?:\D|$)))");
    if (MatchLength(kBare, rest) == 0 ||
        IsListed(WordAtStart(rest.substr(std::min<size_t>(3, rest.size()))),
                 "billion million trillion"))
      return false;
    if (!has_arguments_) has_arguments_ = RE2::PartialMatch(text_, kFirst);
    return *has_arguments_;
  }

  // A program's help sets its flags off by as few as two.
  void ReadSpaces(std::string_view rest) {
    const std::string_view spaces =
        rest.substr(0, rest.find_first_not_of(" \t"));
    const bool follows_flag = !spans_.empty() && spans_.back().end == at_ &&
                              text_[spans_.back().begin] == '-';
    if (absl::StrContains(spaces, '\t') ||
        (spaces.size() >= (follows_flag ? 2 : 3) && !IsBlank(Before()) &&
         spaces.size() < rest.size())) {
      Add(spaces.size(), Span::kColumn);
    } else {
      at_ += spaces.size();
    }
  }

  bool ReadShape(std::string_view rest) {
    if (rest.starts_with(kUnknownWord)) {
      at_ += kUnknownWord.size();
      return true;
    }
    for (const Shape& shape : Shapes()) {
      if (!absl::StrContains(shape.first, rest[0]) ||
          !Allows(shape.before, Before()))
        continue;
      const std::string_view match =
          rest.substr(0, MatchLength(shape.pattern, rest));
      const char32_t after = FirstCharacter(rest.substr(match.size()));
      if (match.empty() || !Allows(shape.after, after) ||
          IsMisread(match, after))
        continue;
      const bool counts = shape.kind == Span::kWord &&
                          absl::StrContains("{$%", rest[0]) &&
                          NamesANumber(match);
      Add(match.size(), counts ? Span::kCount : shape.kind);
      return true;
    }
    return false;
  }

  // "100%sure" has no conversion, "%ld%%" no name, "-i'm" no flag, and
  // "Type \n" or "(a)\new" no line's end.
  bool IsMisread(std::string_view match, char32_t after) const {
    if (match.starts_with("\\n") || match.starts_with("\\r"))
      return IsBlank(Before()) || (match.size() == 2 && IsLower(after));
    if (match[0] == '-') return after == '\'' || after == U'’';
    if (match[0] != '%' || match == "%%") return false;
    if (match.ends_with('%')) return after == '%';
    return Before() >= '0' && Before() <= '9' && IsLetter(after);
  }

  bool ReadStress(std::string_view rest) {
    if (!absl::StrContains("*_~", rest[0])) return false;
    const std::string_view signs =
        rest.substr(0, rest.find_first_not_of(rest[0]));
    const char32_t after = FirstCharacter(rest.substr(signs.size()));
    const bool fits = rest[0] == '~' ? signs.size() == 2 : signs.size() <= 3;
    if (fits && Allows(Side::kSpace, Before()) && !IsBlank(after)) {
      Add(signs.size(), Span::kStress);
    } else if (fits && !IsBlank(Before()) && !IsInWord(after)) {
      Add(signs.size(), Span::kUnstress);
    } else {
      at_ += signs.size();
    }
    return true;
  }

  std::string_view text_;
  size_t at_ = 0;
  std::optional<bool> has_arguments_;  // Once it is asked.
  std::vector<Span> spans_;
};

bool HasProperty(char32_t c, UProperty property) {
  return u_hasBinaryProperty(static_cast<UChar32>(c), property);
}

void AddEmoji(std::string_view text, size_t most, Stopping& stopping,
              std::vector<Span>& spans) {
  constexpr char32_t kAsEmoji = 0xfe0f;
  constexpr char32_t kFirstArrow = 0x2190;  // Before it lie signs such as ™.
  size_t last_end = std::string_view::npos;
  size_t previous = 0;
  for (std::string_view rest = text; !rest.empty() && spans.size() <= most;) {
    const size_t begin = OffsetOf(rest, text);
    if (stopping.At(begin)) return;
    const char32_t c = TakeCharacter(rest);
    const size_t end = OffsetOf(rest, text);
    const bool starts =
        c >= kFirstArrow && (HasProperty(c, UCHAR_EXTENDED_PICTOGRAPHIC) ||
                             HasProperty(c, UCHAR_REGIONAL_INDICATOR));
    if (begin == last_end &&
        (starts || (c >= 0x200d && HasProperty(c, UCHAR_EMOJI_COMPONENT)))) {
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

std::vector<Span> FindAllSpans(std::string_view text, size_t most,
                               const std::function<bool()>& stop) {
  Stopping stopping(stop);
  std::vector<Span> spans = SpanScanner(text).Run(most, stopping);
  AddEmoji(text, most, stopping, spans);
  if (spans.size() <= most) JoinOverlapping(spans);
  return spans;
}

std::vector<Span> FindSpans(std::string_view text) {
  std::vector<Span> spans = FindAllSpans(text);
  std::erase_if(spans, [](const Span& span) { return span.kind > Span::kTag; });
  return spans;
}

bool IsFilledInOrder(std::string_view span) {
  static const RE2 kUnnamed(
      R"(%[-+#'.*\d]*(?:hh?|ll?|[zL])?[a-zA-Z@]|\{(?:[!:][^{}]*)?\})");
  return RE2::FullMatch(span, kUnnamed);
}

bool NamesANumber(std::string_view placeholder) {
  static const RE2 kWord("([A-Z]?[a-z]+|[A-Z]+)");
  // The "n" of "%n" or "{x:n}" is no name.
  if (IsFilledInOrder(placeholder)) return false;
  for (std::string word; RE2::FindAndConsume(&placeholder, kWord, &word);) {
    if (IsListed(absl::AsciiStrToLower(word),
                 "amount count counter days hours length limit max min minutes "
                 "months n num number percent qty quantity seconds size total "
                 "weeks years"))
      return true;
  }
  return false;
}

}  // namespace tokendrop
