#include "formats/catalogues/xml_edits.h"

#include <unordered_set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "text/tokens.h"

namespace tokendrop {

std::string WithAttribute(std::string tag, std::string_view name,
                          std::string_view value) {
  const char* quote = absl::StrContains(value, '"') ? "'" : "\"";
  const std::string attribute =
      value.data() == nullptr
          ? ""
          : absl::StrCat(" ", name, "=", quote, value, quote);
  const std::string_view old = XmlAttribute(tag, name);
  if (old.data() == nullptr)
    return tag.insert(tag.size() - (tag.ends_with("/>") ? 2 : 1), attribute);
  if (old == value && value.data() != nullptr) return tag;
  const size_t at = OffsetOf(old, tag);
  size_t begin = tag.rfind(name, tag.rfind('=', at - 1));
  if (tag[begin - 1] == ' ') --begin;
  return tag.replace(begin, at + old.size() + 1 - begin, attribute);
}

std::string AsOpeningTag(std::string_view tag) {
  return absl::ConsumeSuffix(&tag, "/>") ? absl::StrCat(tag, ">")
                                         : std::string(tag);
}

Edit NamespacesFor(const XmlFile& from, const XmlFile& into) {
  const std::string_view name = into.FullName(into.root());
  Edit edit{name.substr(name.size())};
  std::unordered_set<std::string_view> known;
  for (const auto& [key, value] : XmlAttributes(into.OpeningTag(into.root())))
    known.insert(key);
  for (const auto& [key, value] : XmlAttributes(from.OpeningTag(from.root()))) {
    if (key.starts_with("xmlns") && !known.contains(key))
      edit.text.append(" ").append(key.begin(), value.end() + 1);
  }
  return edit;
}

// What looks like our escape is escaped too, so that it can be undone.
std::string EarlierVersionComment(std::string_view xml) {
  return absl::StrCat(
      "<!-- Earlier: ",
      absl::StrReplaceAll(xml, {{"--", "-&#45;"}, {"-&#", "-&#38;#"}}), " -->");
}

std::string EarlierVersionIn(std::string_view comment) {
  if (!absl::ConsumePrefix(&comment, "<!-- Earlier: ") ||
      !absl::ConsumeSuffix(&comment, " -->"))
    return "";
  return absl::StrReplaceAll(comment, {{"-&#45;", "--"}, {"-&#38;#", "-&#"}});
}

}  // namespace tokendrop
