#include "formats/catalogues/po/po_entries.h"

#include <re2/re2.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "formats/catalogues/entries.h"

namespace tokendrop {
namespace {

// None for a line that only goes on with the one before, or is blank.
std::optional<PoLine::Kind> KindOf(std::string_view line) {
  line = absl::StripLeadingAsciiWhitespace(line);
  if (line.starts_with("#|") || line.starts_with("#~|"))
    return PoLine::kPrevious;
  while (absl::ConsumePrefix(&line, "#~"))
    line = absl::StripLeadingAsciiWhitespace(line);
  if (line.empty() || line.starts_with('"')) return std::nullopt;
  if (line.starts_with("#.") || line.starts_with("#:"))
    return PoLine::kFromSource;
  if (line.starts_with("#,")) return PoLine::kFlags;
  if (line.starts_with('#')) return PoLine::kComment;
  if (line.starts_with("domain")) return PoLine::kDomain;
  return line.starts_with("msgstr") ? PoLine::kTranslation : PoLine::kKey;
}

void DropBlankEnd(std::vector<PoLine>& lines) {
  while (!lines.empty() &&
         absl::StripAsciiWhitespace(lines.back().text).empty())
    lines.pop_back();
}

}  // namespace

std::string_view PoEntry::TextFrom(PoLine::Kind kind) const {
  const auto first = std::ranges::find_if(
      lines, [kind](const PoLine& line) { return line.kind >= kind; });
  return {first->text.begin(), lines.back().text.end()};
}

std::string_view PoEntry::Translations() const {
  static const RE2 kForm(
      R"re(\s*msgstr\s*(?:\[\s*\d+\s*\])?(?:\s*"(?:[^"\\]|\\(?s:.))*")+)re");
  const std::string_view all = TextFrom(PoLine::kTranslation);
  std::string_view rest = all;
  for (size_t i = 0; i < message.translations.size(); ++i) {
    if (!RE2::Consume(&rest, kForm)) return all;
  }
  return {all.begin(), rest.begin()};
}

std::vector<std::string> PoEntry::Flags() const {
  std::vector<std::string> flags;
  for (const auto& [kind, text] : lines) {
    if (kind != PoLine::kFlags) continue;
    for (const std::string_view flag : absl::StrSplit(
             text.substr(text.find(',')), ',', absl::SkipWhitespace()))
      flags.emplace_back(absl::StripAsciiWhitespace(flag));
  }
  return flags;
}

std::string PoEntry::Name() const {
  return InnerName(message.context.value_or(""), ": ", message.singular);
}

const PoEntry* PoFile::Header() const {
  const auto found = std::ranges::find_if(entries, [](const PoEntry& entry) {
    return entry.message.IsHeader() && !entry.message.is_obsolete;
  });
  return found == entries.end() ? nullptr : &*found;
}

absl::StatusOr<PoFile> SplitPo(const std::string& text) {
  TD_ASSIGN_OR_RETURN(std::vector<PoMessage> messages,
                      ReadPoMessages(text, kMaxEntries));
  PoFile file{.text = text};
  if (absl::StrContains(text, "\r\n")) file.line_end = "\r\n";
  if (!absl::StrContains(text, '\n') && absl::StrContains(text, '\r'))
    file.line_end = "\r";
  std::vector<PoLine> lines;
  const auto end_entry = [&] {
    DropBlankEnd(lines);
    file.entries.push_back({.lines = std::exchange(lines, {})});
  };
  PoLine::Kind kind = PoLine::kComment;
  for (const std::string_view line :
       absl::StrSplit(std::string_view(text), file.line_end.back())) {
    const bool was_translation = kind == PoLine::kTranslation;
    const std::optional<PoLine::Kind> own = KindOf(line);
    if (own || kind < PoLine::kKey) kind = own.value_or(PoLine::kComment);
    if (was_translation && kind != PoLine::kTranslation) end_entry();
    if (own || !lines.empty())
      lines.push_back({kind, absl::StripSuffix(line, "\r")});
  }
  if (kind == PoLine::kTranslation) end_entry();
  DropBlankEnd(lines);
  file.last_comments = std::move(lines);
  if (file.entries.size() != messages.size()) {
    return Invalid(
        "each msgid and msgstr must start a line; write it anew with msgcat");
  }
  for (size_t i = 0; i < messages.size(); ++i)
    file.entries[i].message = std::move(messages[i]);
  return file;
}

std::string Quoted(const std::string& text) {
  return absl::StrCat("\"",
                      absl::StrReplaceAll(text, {{"\\", "\\\\"},
                                                 {"\"", "\\\""},
                                                 {"\n", "\\n"},
                                                 {"\t", "\\t"},
                                                 {"\r", "\\r"}}),
                      "\"");
}

std::string EarlierTranslationComment(const std::string& translation) {
  return "# Earlier translation: " + Quoted(translation);
}

}  // namespace tokendrop
