#include "text/compounds.h"

#include <re2/re2.h>

#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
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

// The punctuation after an address belongs to the sentence.
size_t WithoutPunctuation(std::string_view address) {
  const bool opens = absl::StrContains(address, '(');
  return address.find_last_not_of(opens ? ".,;:!?']*" : ".,;:!?')]*") + 1;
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

}  // namespace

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

std::optional<Span> SpanOfCompound(std::string_view text,
                                   std::string_view compound) {
  const std::optional<Span> address = AddressAt(text, compound);
  return address ? address : NameAt(text, compound);
}

size_t MatchLength(const RE2& pattern, std::string_view text) {
  std::string_view match;
  return pattern.Match(text, 0, text.size(), RE2::ANCHOR_START, &match, 1)
             ? match.size()
             : 0;
}

}  // namespace tokendrop
