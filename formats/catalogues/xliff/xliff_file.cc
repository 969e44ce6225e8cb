#include "formats/catalogues/xliff/xliff_file.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "base/unicode.h"
#include "text/tokens.h"

namespace tokendrop {

absl::StatusOr<XliffFile> XliffFile::Parse(std::string_view text) {
  XliffFile file;
  file.text_ = text;
  TD_ASSIGN_OR_RETURN(file.tags_, FindTags(text, Markup::kXml));
  const auto root = std::ranges::find_if(
      file.tags_, [](const Tag& tag) { return !tag.name.empty(); });
  file.root_ = root - file.tags_.begin();
  if (root == file.tags_.end() || file.Name(file.root_) != "xliff")
    return Invalid("it is not XLIFF, whose root is <xliff>");
  file.is_version_2_ = file.Attribute(file.root_, "version").starts_with('2');
  return file;
}

size_t XliffFile::Last(size_t element) const {
  return tags_[element].kind == Tag::kOpen ? tags_[element].partner : element;
}

std::string_view XliffFile::Name(size_t element) const {
  const std::string_view name = tags_[element].name;
  return name.substr(name.find(':') + 1);
}

std::string_view XliffFile::Whole(size_t element) const {
  const size_t begin = tags_[element].begin;
  return text_.substr(begin, tags_[Last(element)].end - begin);
}

std::string_view XliffFile::OpeningTag(size_t element) const {
  return tags_[element].In(text_);
}

std::string_view XliffFile::Content(size_t element) const {
  const size_t begin = tags_[element].end;
  return text_.substr(begin,
                      std::max(begin, tags_[Last(element)].begin) - begin);
}

std::string_view XliffFile::Attribute(size_t element,
                                      std::string_view name) const {
  return AttributeOf(OpeningTag(element), name);
}

std::string_view XliffFile::Indent(size_t element) const {
  const std::string_view before = text_.substr(0, tags_[element].begin);
  return before.substr(before.find_last_not_of(" \t\r\n") + 1);
}

std::string_view XliffFile::WithIndent(size_t element) const {
  return {Indent(element).begin(), Whole(element).end()};
}

std::vector<size_t> XliffFile::Children(size_t element) const {
  std::vector<size_t> children;
  for (size_t i = element + 1; i < Last(element); i = Last(i) + 1) {
    if (!tags_[i].name.empty()) children.push_back(i);
  }
  return children;
}

size_t XliffFile::Child(size_t element, std::string_view name) const {
  size_t found = kNone;
  for (const size_t child : Children(element)) {
    if (Name(child) == name) found = child;
  }
  return found;
}

// Version 2 has "initial" as the default state, but most tools that write a
// translation write no state with it.
bool XliffFile::IsTranslated(size_t pair) const {
  const size_t target = Child(pair, "target");
  if (target == kNone || IsBlank(Content(target))) return false;
  if (is_version_2_) return Attribute(pair, "state") != "initial";
  return Attribute(pair, "approved") == "yes" ||
         !IsListed(Attribute(target, "state"), "new needs-translation");
}

std::string WithAttribute(std::string tag, std::string_view name,
                          std::string_view value) {
  const char* quote = absl::StrContains(value, '"') ? "'" : "\"";
  const std::string attribute =
      value.data() == nullptr
          ? ""
          : absl::StrCat(" ", name, "=", quote, value, quote);
  const std::string_view old = AttributeOf(tag, name);
  if (old.data() == nullptr)
    return tag.insert(tag.size() - (tag.ends_with("/>") ? 2 : 1), attribute);
  if (old == value && value.data() != nullptr) return tag;
  const size_t at = OffsetOf(old, tag);
  const bool is_quoted = tag[at - 1] == '"' || tag[at - 1] == '\'';
  const size_t end = at + old.size() + (is_quoted ? 1 : 0);
  const size_t begin =
      tag.find_last_not_of(" \t\r\n\f", tag.rfind('=', at - 1) - 1) -
      name.size();
  return tag.replace(begin, end - begin, attribute);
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
