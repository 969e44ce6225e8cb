#include "formats/file_format.h"

#include <re2/re2.h>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace tokendrop {
namespace {

bool LooksLikeSgml(std::string_view head) {
  const std::string start = absl::AsciiStrToLower(head.substr(0, 512));
  const bool declared =
      start.starts_with("<?xml") || start.starts_with("<!doctype");
  for (const char* root : {"<srcset", "<refset", "<tstset", "<mteval"}) {
    if (declared ? absl::StrContains(start, root) : start.starts_with(root)) {
      return true;
    }
  }
  return false;
}

// A table's first cell may start with a bracket too, but not like this.
bool LooksLikeJson(std::string_view head) {
  if (!head.starts_with('{') && !head.starts_with('[')) return false;
  const std::string_view next =
      absl::StripLeadingAsciiWhitespace(head.substr(1));
  return head[0] == '{' ? next.starts_with('"')
                        : next.starts_with('{') || next.starts_with('[');
}

// After its comments, a catalogue starts with a keyword and a string.
bool LooksLikePo(std::string_view head) {
  for (std::string_view line : absl::StrSplit(head, absl::ByAnyChar("\r\n"))) {
    line = absl::StripLeadingAsciiWhitespace(line);
    if (line.empty() || line.starts_with('#')) continue;
    return (absl::ConsumePrefix(&line, "msgid ") ||
            absl::ConsumePrefix(&line, "msgctxt ")) &&
           absl::StripLeadingAsciiWhitespace(line).starts_with('"');
  }
  return false;
}

}  // namespace

FileFormat FormatOf(std::string_view head) {
  head = absl::StripLeadingAsciiWhitespace(head);
  if (LooksLikeSgml(head)) return FileFormat::kSgml;
  const bool declared = head.starts_with("<?xml") || head.starts_with("<!");
  for (const char* root : {"<tmx", "<xliff", "<dataset"}) {
    if (declared ? absl::StrContains(head, root) : head.starts_with(root)) {
      return FileFormat::kParallelXml;
    }
  }
  if (declared) return FileFormat::kOtherXml;
  if (LooksLikePo(head)) return FileFormat::kPo;
  // Under a comment or a title, JSON should get JSON's error and not CSV's.
  return LooksLikeJson(head) || LooksLikeJson(head.substr(head.find('\n') + 1))
             ? FileFormat::kJson
             : FileFormat::kLines;
}

std::string_view DeclaredEncoding(std::string_view text) {
  static const RE2 kInHeader(
      R"re((?is)"Content-Type:.*?charset\s*=\s*([\w.:-]+))re", RE2::Latin1);
  static const RE2 kAnywhere(
      R"((?i)(?:<\?xml[^>]*encoding|<meta[^>]*charset|"Content-Type:[^"]*charset)\s*=\s*["']?([\w.:-]+))",
      RE2::Latin1);
  std::string_view name;
  // A catalogue's messages may hold markup, which says nothing of the file.
  if (LooksLikePo(text))
    RE2::PartialMatch(text, kInHeader, &name);
  else
    RE2::PartialMatch(text.substr(0, 1 << 16), kAnywhere, &name);
  return name;
}

}  // namespace tokendrop
