#include "formats/sgml.h"

#include <algorithm>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "base/status.h"
#include "base/unicode.h"

namespace tokendrop {
namespace {

constexpr size_t kNotFound = std::string_view::npos;

// `tag` is in lower case and starts with "<".
bool Opens(std::string_view tag, std::string_view name) {
  tag.remove_prefix(1);
  return tag.starts_with(name) && tag.size() > name.size() &&
         !absl::ascii_isalnum(tag[name.size()]);
}

std::string Attribute(std::string_view tag, std::string_view name) {
  const size_t at = tag.find(absl::StrCat(" ", name, "="));
  if (at == kNotFound) return "";
  std::string_view value = tag.substr(at + name.size() + 2);
  if (!value.starts_with('"') && !value.starts_with('\'')) {
    return std::string(value.substr(0, value.find_first_of(" >")));
  }
  return std::string(value.substr(1, value.find(value[0], 1) - 1));
}

}  // namespace

absl::StatusOr<std::vector<Side>> ParseSgml(std::string_view text) {
  const std::string lower = absl::AsciiStrToLower(text);
  std::vector<Side> sides;
  std::map<std::string, size_t> side_of;
  std::string set_id;
  std::string system_id;
  std::string document;
  for (size_t at = lower.find('<'); at != kNotFound; at = lower.find('<', at)) {
    const size_t tag_end = lower.find('>', at);
    if (tag_end == kNotFound) break;
    const auto tag = std::string_view(lower).substr(at, tag_end + 1 - at);
    at = tag_end + 1;
    if (Opens(tag, "refset")) set_id = Attribute(tag, "refid");
    if (Opens(tag, "doc")) {
      document = Attribute(tag, "docid");
      system_id = Attribute(tag, "sysid");
    }
    if (!Opens(tag, "seg")) continue;

    const size_t end = lower.find("</seg>", at);
    if (end == kNotFound || lower.find("<seg ", at) < end) {
      return Invalid("line ", 1 + std::ranges::count(text.substr(0, at), '\n'),
                     " opens a <seg> that is not closed");
    }
    const auto [entry, is_new] =
        side_of.try_emplace(absl::StrCat(set_id, "/", system_id), sides.size());
    Side& side = is_new ? sides.emplace_back() : sides[entry->second];
    side.keys.push_back(absl::StrCat(document, "#", Attribute(tag, "id")));
    side.lines.push_back(absl::StrReplaceAll(
        TrimBlank(text.substr(at, end - at)), {{"\n", " "},
                                               {"&amp;", "&"},
                                               {"&lt;", "<"},
                                               {"&gt;", ">"},
                                               {"&quot;", "\""},
                                               {"&apos;", "'"}}));
    at = end;
  }
  if (sides.empty()) return Invalid("it is SGML with no <seg>");
  return sides;
}

}  // namespace tokendrop
