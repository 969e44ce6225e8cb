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
#include "text/tokens.h"

namespace tokendrop {
namespace {

// The lists are model-written. They leave out English words, as a careless
// writer puts no space after a stop.
constexpr std::string_view kTopLevelDomains =
    "ai app au biz br ca ch cn co com cz de dev dk edu es eu fi fr gg gov hu "
    "info io jp ly net nl nz org pl pt ro ru se tv ua uk xyz";
constexpr std::string_view kExtensions =
    "apk avi bak bat bin bmp c cc cfg conf cpp cs css csv dat db deb dll dmg "
    "doc docx env exe gif gz h htm html ico ini iso jar java jpeg jpg js json "
    "jsx log md mov mp3 mp4 msi odt pdf pem php png po ppt pptx py rar rb rs "
    "rtf sh sql srt svg tar tgz tmp toml ts tsv tsx txt wav webp xls xlsx xml "
    "yaml yml zip";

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

// The length of the match at the start of `text`, or 0.
size_t MatchLength(const RE2& pattern, std::string_view text) {
  std::string_view match;
  return pattern.Match(text, 0, text.size(), RE2::ANCHOR_START, &match, 1)
             ? match.size()
             : 0;
}

// The punctuation after an address belongs to the sentence.
size_t WithoutPunctuation(std::string_view address) {
  const bool opens = absl::StrContains(address, '(');
  return address.find_last_not_of(opens ? ".,;:!?']*" : ".,;:!?')]*") + 1;
}

// Words with single dots, hyphens and the like between them.
std::string_view CompoundAtStart(std::string_view text) {
  size_t end = WordAtStart(text).size();
  while (end < text.size() && absl::StrContains("._-+@", text[end])) {
    const size_t next = end + (text.substr(end).starts_with("__") ? 2 : 1);
    const size_t word = WordAtStart(text.substr(next)).size();
    if (word == 0) break;
    end = next + word;
  }
  return text.substr(0, end);
}

bool HasExtension(std::string_view name) {
  const size_t dot = name.rfind('.');
  // Not "a.c", nor "Vitamin.C".
  return dot != std::string_view::npos && dot > 1 &&
         IsListed(name.size() - dot > 3
                      ? absl::AsciiStrToLower(name.substr(dot + 1))
                      : name.substr(dot + 1),
                  kExtensions);
}

// The rest of a URL or a path, as in "/a?b=1".
size_t TailLength(std::string_view rest) {
  static const RE2 kTail(
      R"([^\s<>"\p{Z}\p{Pi}\p{Pf}\p{So}\x{3000}-\x{303f}\x{ff00}-\x{ff65}]+)");
  return WithoutPunctuation(rest.substr(0, MatchLength(kTail, rest)));
}

// Whether `rest` starts with a line's end as programs write it, and not with a
// folder such as "\new".
bool StartsWithLineEnd(std::string_view rest) {
  static const RE2 kLineEnd(R"((?:\\r)?\\n(?:\P{Ll}|$))");
  return MatchLength(kLineEnd, rest) > 0;
}

// The address that `compound` starts, by offsets into `text`, which starts with
// it too.
std::optional<Span> AddressAt(std::string_view text,
                              std::string_view compound) {
  static const RE2 kPort(R"(:\d+)");
  const std::string_view rest = text.substr(compound.size());
  const std::string_view last = WordAtEnd(compound);
  if (rest.starts_with("://") ||
      (rest.starts_with(':') && absl::EqualsIgnoreCase(last, "mailto"))) {
    return Span{compound.size() - last.size(),
                compound.size() + TailLength(rest)};
  }
  const size_t dot = compound.rfind('.');
  if (dot == std::string_view::npos) return std::nullopt;
  if (compound.find('@') < dot) return Span{0, compound.size()};
  const std::string_view domain = WordAtStart(compound.substr(dot + 1));
  const size_t end = dot + 1 + domain.size();
  const size_t port = MatchLength(kPort, text.substr(end));
  const bool has_path = text.substr(end + port).starts_with('/');
  const bool is_domain = absl::StartsWithIgnoreCase(compound, "www.") ||
                         IsListed(domain, kTopLevelDomains) ||
                         (has_path && dot > 1 && domain.size() == 2 &&
                          domain == Lowercase(domain) && HasLetter(domain));
  if (!is_domain) return std::nullopt;
  return Span{
      0, end + port + (has_path ? TailLength(text.substr(end + port)) : 0)};
}

// The same for the name of a file, or of something in a program.
std::optional<Span> NameAt(std::string_view text, std::string_view compound) {
  static const RE2 kFolders(
      R"((?::?\\)(?:[^\s\pZ\\:.,]+(?: [^\s\pZ\\:.,]+){1,3}\\|[^\s\pZ\\<>"]+\\)*[^\s\pZ\\<>"]*)");
  static const RE2 kPath(R"((?:/[\w.-]*\w)+)");
  static const RE2 kDotted(R"([a-z]\w+(?:\.[a-z]\w+){2,})");
  static const RE2 kValueOrMember(
      R"(=[\pL\pN_]+(?:[./:=-][\pL\pN_]+)*|(?:::\w+)+(?:\(\))?)");
  constexpr size_t kLongestPath = 256;
  std::string_view rest = text.substr(compound.size());
  const auto name = [&](size_t more) {
    return Span{0, compound.size() + more, Span::kName};
  };
  if (StartsWithLineEnd(rest)) rest = {};
  const std::string_view near = rest.substr(
      0, StartOfCharacter(rest, std::min(rest.size(), kLongestPath)));
  if (compound.size() == 1 ? rest.starts_with(":\\") : rest.starts_with('\\')) {
    const size_t path =
        WithoutPunctuation(near.substr(0, MatchLength(kFolders, near)));
    if (path > 1) return name(path);
  }
  if (rest.starts_with('/')) {
    const std::string_view path = near.substr(0, MatchLength(kPath, near));
    const bool is_media_type =
        !path.empty() &&
        IsListed(compound, "application audio image text video") &&
        IsListed(path.substr(1), kExtensions);
    if (HasExtension(path) || is_media_type ||
        (IsListed(compound, "r u") && path.size() > 3))
      return name(path.size());
  }
  if (rest.starts_with("()")) return name(2);
  if ((rest.starts_with('=') || rest.starts_with("::")) &&
      HasLetter(compound)) {
    if (const size_t more = MatchLength(kValueOrMember, rest); more > 0)
      return name(more);
  }
  if (absl::StrContains(compound, '_') || HasExtension(compound) ||
      (absl::StrContains(compound, '.') && RE2::FullMatch(compound, kDotted)))
    return name(0);
  return std::nullopt;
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

class SpanScanner {
 public:
  explicit SpanScanner(std::string_view text) : text_(text) {}

  std::vector<Span> Run(size_t most) && {
    if (IsDatePattern(text_)) Add(text_.size(), Span::kName);
    while (at_ < text_.size() && spans_.size() <= most) {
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
    std::optional<Span> span = AddressAt(rest, compound);
    if (!span) span = NameAt(rest, compound);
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

void AddEmoji(std::string_view text, size_t most, std::vector<Span>& spans) {
  constexpr char32_t kAsEmoji = 0xfe0f;
  constexpr char32_t kFirstArrow = 0x2190;  // Before it lie signs such as ™.
  size_t last_end = std::string_view::npos;
  size_t previous = 0;
  for (std::string_view rest = text; !rest.empty() && spans.size() <= most;) {
    const size_t begin = OffsetOf(rest, text);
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

std::vector<Span> FindAllSpans(std::string_view text, size_t most) {
  std::vector<Span> spans = SpanScanner(text).Run(most);
  AddEmoji(text, most, spans);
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
