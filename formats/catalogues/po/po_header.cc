#include "formats/catalogues/po/po_header.h"

#include <re2/re2.h>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace tokendrop {

std::optional<std::string> HeaderField(const PoFile& file,
                                       std::string_view name) {
  const PoEntry* header = file.Header();
  if (header == nullptr) return std::nullopt;
  const std::string start = absl::StrCat(name, ":");
  for (const std::string_view line :
       absl::StrSplit(header->message.translations[0], '\n')) {
    if (absl::StartsWithIgnoreCase(line, start))
      return std::string(absl::StripAsciiWhitespace(line.substr(start.size())));
  }
  return std::nullopt;
}

std::vector<Edit> SetHeaderFields(const PoFile& file, HeaderFields fields) {
  if (!absl::StrContainsIgnoreCase(
          HeaderField(file, "Content-Type").value_or(""), "charset="))
    fields.emplace_back("Content-Type", "text/plain; charset=UTF-8");
  const std::string_view end = file.line_end;
  const PoEntry* header = file.Header();
  const std::string_view strings =
      header == nullptr ? std::string_view() : header->Translations();
  std::vector<Edit> edits;
  std::string added;
  for (const auto& [name, value] : fields) {
    // A value may go on in the next string.
    const RE2 field(absl::StrCat(R"re((?:"|\\n)(?i:)re", name,
                                 R"re():((?:[^\\"]|"\s*")*))re"));
    std::string_view place;
    if (HeaderField(file, name) && RE2::PartialMatch(strings, field, &place)) {
      edits.push_back({place, " " + value});
    } else {
      absl::StrAppend(&added, end, "\"", name, ": ", value, R"(\n")");
    }
  }
  if (added.empty()) return edits;
  if (header == nullptr) {
    return {{file.text.substr(0, 0),
             absl::StrCat(R"(msgid "")", end, R"(msgstr "")", added, end,
                          file.text.starts_with(end) ? "" : end)}};
  }
  const std::string& old = header->message.translations[0];
  if (!old.empty() && !old.ends_with('\n')) added.insert(end.size() + 1, "\\n");
  edits.push_back({strings.substr(strings.size()), std::move(added)});
  return edits;
}

}  // namespace tokendrop
