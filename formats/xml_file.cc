#include "formats/xml_file.h"

#include <unicode/utf16.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "base/unicode.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

constexpr std::string_view kCdataStart = "<![CDATA[";
constexpr std::string_view kCdataEnd = "]]>";

struct XmlReference {
  uint32_t value = 0;  // 0 also for a number that is too large.
  size_t size = 0;
};

// The "&#228;" or "&#xE4;" that `text` starts with.
std::optional<XmlReference> NumberedReferenceAt(std::string_view text) {
  if (!text.starts_with("&#")) return std::nullopt;
  const bool hex = text.starts_with("&#x") || text.starts_with("&#X");
  const char* digits = text.data() + (hex ? 3 : 2);
  const char* last = text.data() + text.size();
  XmlReference reference;
  const char* end =
      std::from_chars(digits, last, reference.value, hex ? 16 : 10).ptr;
  if (end == digits || end == last || *end != ';') return std::nullopt;
  reference.size = end + 1 - text.data();
  return reference;
}

// Java's and .NET's tools export an emoji as the halves of a surrogate pair.
std::optional<XmlReference> ReferenceAt(std::string_view text) {
  for (const auto& [name, value] :
       {std::pair<std::string_view, uint32_t>("&amp;", '&'),
        {"&lt;", '<'},
        {"&gt;", '>'},
        {"&quot;", '"'},
        {"&apos;", '\''}}) {
    if (text.starts_with(name)) return XmlReference{value, name.size()};
  }
  const std::optional<XmlReference> first = NumberedReferenceAt(text);
  if (!first || !U16_IS_LEAD(first->value)) return first;
  const auto second = NumberedReferenceAt(text.substr(first->size));
  if (!second || !U16_IS_TRAIL(second->value)) return first;
  return XmlReference{
      static_cast<uint32_t>(U16_GET_SUPPLEMENTARY(first->value, second->value)),
      first->size + second->size};
}

// XML reads every kind of line end as a line feed.
void AppendCharacters(std::string_view xml, bool has_references,
                      std::string& text) {
  while (!xml.empty()) {
    const size_t plain = xml.find_first_of(has_references ? "&\r" : "\r");
    text += xml.substr(0, plain);
    if (plain == std::string_view::npos) return;
    xml.remove_prefix(plain);
    if (absl::ConsumePrefix(&xml, "\r")) {
      if (!xml.starts_with('\n')) text += '\n';
      continue;
    }
    const auto reference = ReferenceAt(xml).value_or(XmlReference{'&', 1});
    AppendUtf8(reference.value, text);
    xml.remove_prefix(reference.size);
  }
}

std::string_view TakeXmlName(std::string_view& rest) {
  const auto starts = [](unsigned char c) {
    return absl::ascii_isalpha(c) || c == '_' || c == ':' || c >= 0x80;
  };
  const auto goes_on = [&](unsigned char c) {
    return starts(c) || absl::ascii_isdigit(c) || c == '-' || c == '.';
  };
  if (rest.empty() || !starts(rest[0])) return {};
  const std::string_view name(rest.begin(),
                              std::ranges::find_if_not(rest, goes_on));
  rest.remove_prefix(name.size());
  return name;
}

// Takes ` name="value"` off `rest`, or leaves that as it is.
bool TakeAttribute(std::string_view& rest, std::string_view& name,
                   std::string_view& value) {
  std::string_view text = absl::StripLeadingAsciiWhitespace(rest);
  name = TakeXmlName(text);
  text = absl::StripLeadingAsciiWhitespace(text);
  if (name.empty() || !absl::ConsumePrefix(&text, "=")) return false;
  text = absl::StripLeadingAsciiWhitespace(text);
  if (!text.starts_with('"') && !text.starts_with('\'')) return false;
  const size_t end = text.find(text[0], 1);
  if (end == std::string_view::npos) return false;
  value = text.substr(1, end - 1);
  rest = text.substr(end + 1);
  return true;
}

int64_t LineAt(std::string_view text, size_t at) {
  const char end = absl::StrContains(text, '\n') ? '\n' : '\r';
  return 1 + std::ranges::count(text.substr(0, at), end);
}

absl::Status NotWellFormed(std::string_view text, size_t at,
                           std::string_view why) {
  std::string_view shown = text.substr(at);
  shown = shown.substr(
      0, StartOfCharacter(shown, std::min<size_t>(shown.size(), 40)));
  if (const size_t end = shown.find('>'); end != std::string_view::npos)
    shown = shown.substr(0, end + 1);
  return Invalid("line ", LineAt(text, at), " is not well-formed XML: '",
                 Printable(shown), "' ", why);
}

}  // namespace

class XmlScanner {
 public:
  explicit XmlScanner(std::string_view text) : text_(text) {
    file_.text_ = text;
  }

  absl::StatusOr<XmlFile> Run() {
    size_t done = 0;
    for (size_t at = text_.find('<'); at != std::string_view::npos;
         at = text_.find('<', done)) {
      TD_RETURN_IF_ERROR(CheckReferences(text_.substr(done, at - done)));
      const std::string_view rest = text_.substr(at);
      TD_RETURN_IF_ERROR(rest.starts_with("<!") || rest.starts_with("<?")
                             ? ReadDeclaration(at)
                             : ReadTag(at));
      done = file_.tags_.back().end;
    }
    if (!open_.empty()) {
      return NotWellFormed(text_, file_.tags_[open_.back()].begin,
                           "is never closed");
    }
    if (file_.root_ == XmlFile::kNone)
      return Invalid("it is not XML, as it has no element");
    return std::move(file_);
  }

 private:
  using Tag = XmlFile::Tag;

  void Add(size_t begin, size_t end, Tag::Kind kind) {
    file_.tags_.push_back({static_cast<uint32_t>(begin),
                           static_cast<uint32_t>(end),
                           static_cast<uint32_t>(file_.tags_.size()), kind});
  }

  absl::Status CheckReferences(std::string_view part) {
    for (size_t at = part.find('&'); at != std::string_view::npos;
         at = part.find('&', at)) {
      const size_t offset = OffsetOf(part, text_) + at;
      const std::optional<XmlReference> found = ReferenceAt(part.substr(at));
      if (!found) {
        file_.loose_ampersand_ = std::min(file_.loose_ampersand_, offset);
      } else if (found->value == 0 || found->value > 0x10ffff ||
                 U_IS_SURROGATE(found->value)) {
        return Invalid("line ", LineAt(text_, offset), " has the reference ",
                       part.substr(at, std::min<size_t>(found->size, 20)),
                       ", which names no character; mend or remove it");
      }
      at += found ? found->size : 1;
    }
    return absl::OkStatus();
  }

  // The declarations inside a document type's brackets count as its siblings.
  absl::Status ReadDeclaration(size_t at) {
    const std::string_view rest = text_.substr(at);
    if (rest.starts_with("<!ENTITY")) {
      return Invalid(
          "it declares entities, which are never resolved; expand them first");
    }
    std::string_view stop;
    if (rest.starts_with("<?")) stop = "?>";
    if (rest.starts_with("<!--")) stop = "-->";
    if (rest.starts_with(kCdataStart)) stop = kCdataEnd;
    if (stop.empty() && file_.root_ != XmlFile::kNone)
      return NotWellFormed(text_, at, "may only stand before the root");
    const size_t end = stop.empty() ? rest.find_first_of("[>")
                                    : rest.find(stop, stop == "-->" ? 4 : 2);
    if (end == std::string_view::npos)
      return NotWellFormed(text_, at, "never ends");
    Add(at, at + end + std::max<size_t>(stop.size(), 1),
        stop == kCdataEnd ? Tag::kCdata : Tag::kOther);
    return absl::OkStatus();
  }

  absl::Status ReadTag(size_t at) {
    std::string_view rest = text_.substr(at + 1);
    const bool closes = absl::ConsumePrefix(&rest, "/");
    const std::string_view name = TakeXmlName(rest);
    std::string_view attribute;
    std::string_view value;
    for (int count = 1; !closes && TakeAttribute(rest, attribute, value);
         ++count) {
      TD_RETURN_IF_ERROR(CheckReferences(value));
      if (count <= XmlFile::kMaxAttributes) continue;
      return Invalid("line ", LineAt(text_, at), " has more than the limit of ",
                     XmlFile::kMaxAttributes, " attributes in a tag");
    }
    rest = absl::StripLeadingAsciiWhitespace(rest);
    const bool is_empty = !closes && absl::ConsumePrefix(&rest, "/");
    if (name.empty() || !absl::ConsumePrefix(&rest, ">")) {
      return NotWellFormed(text_, at,
                           "is no whole tag; write a less-than sign as &lt;");
    }
    const size_t number = file_.tags_.size();
    Add(at, OffsetOf(rest, text_),
        closes ? Tag::kClose : (is_empty ? Tag::kEmpty : Tag::kOpen));
    if (closes) return Close(number, name);
    file_.root_ = std::min(file_.root_, number);
    if (!is_empty) open_.push_back(number);
    if (open_.size() <= XmlFile::kMaxDepth) return absl::OkStatus();
    return Invalid("XML is nested deeper than the limit of ",
                   XmlFile::kMaxDepth, " levels");
  }

  absl::Status Close(size_t tag, std::string_view name) {
    const size_t at = file_.tags_[tag].begin;
    if (open_.empty()) return NotWellFormed(text_, at, "closes nothing");
    if (const std::string_view wanted = file_.FullName(open_.back());
        name != wanted) {
      return NotWellFormed(
          text_, at,
          absl::StrCat("does not close the <", Printable(wanted), "> of line ",
                       LineAt(text_, file_.tags_[open_.back()].begin)));
    }
    file_.tags_[open_.back()].last = tag;
    open_.pop_back();
    return absl::OkStatus();
  }

  std::string_view text_;
  XmlFile file_;
  std::vector<size_t> open_;
};

absl::StatusOr<XmlFile> XmlFile::Parse(std::string_view text) {
  return XmlScanner(text).Run();
}

absl::Status XmlFile::CheckAmpersands() const {
  if (loose_ampersand_ == kNone) return absl::OkStatus();
  return NotWellFormed(text_, loose_ampersand_,
                       "starts no entity of XML; write an ampersand as &amp;, "
                       "and another character as itself");
}

bool XmlFile::IsElement(size_t tag) const {
  return tags_[tag].kind == Tag::kOpen || tags_[tag].kind == Tag::kEmpty;
}

std::string_view XmlFile::FullName(size_t element) const {
  std::string_view rest = OpeningTag(element).substr(1);
  return TakeXmlName(rest);
}

std::string_view XmlFile::Name(size_t element) const {
  const std::string_view name = FullName(element);
  return name.substr(name.find(':') + 1);
}

std::string_view XmlFile::Whole(size_t element) const {
  const size_t begin = tags_[element].begin;
  return text_.substr(begin, tags_[Last(element)].end - begin);
}

std::string_view XmlFile::OpeningTag(size_t element) const {
  const Tag& tag = tags_[element];
  return text_.substr(tag.begin, tag.end - tag.begin);
}

std::string_view XmlFile::Content(size_t element) const {
  const uint32_t begin = tags_[element].end;
  return text_.substr(begin,
                      std::max(begin, tags_[Last(element)].begin) - begin);
}

std::string_view XmlFile::Attribute(size_t element,
                                    std::string_view name) const {
  return IsElement(element) ? XmlAttribute(OpeningTag(element), name)
                            : std::string_view();
}

std::string_view XmlFile::Indent(size_t element) const {
  const std::string_view before = text_.substr(0, tags_[element].begin);
  return before.substr(before.find_last_not_of(" \t\r\n") + 1);
}

std::string_view XmlFile::WithIndent(size_t element) const {
  return {Indent(element).begin(), Whole(element).end()};
}

std::vector<size_t> XmlFile::Children(size_t element) const {
  std::vector<size_t> children;
  for (size_t i = element + 1; i < Last(element); i = Last(i) + 1) {
    if (IsElement(i)) children.push_back(i);
  }
  return children;
}

size_t XmlFile::Child(size_t element, std::string_view name) const {
  size_t found = kNone;
  for (size_t i = element + 1; i < Last(element); i = Last(i) + 1) {
    if (Name(i) == name) found = i;
  }
  return found;
}

std::vector<size_t> XmlFile::Descendants(size_t element,
                                         std::string_view name) const {
  std::vector<size_t> found;
  for (size_t i = element + 1; i < Last(element); ++i) {
    if (Name(i) != name) continue;
    found.push_back(i);
    i = Last(i);
  }
  return found;
}

void XmlFile::AppendTextUpTo(size_t tag, std::string& text) const {
  const size_t begin = tags_[tag - 1].end;
  AppendCharacters(text_.substr(begin, tags_[tag].begin - begin),
                   /*has_references=*/true, text);
  if (tags_[tag].kind != Tag::kCdata) return;
  AppendCharacters(
      absl::StripSuffix(Whole(tag).substr(kCdataStart.size()), kCdataEnd),
      /*has_references=*/false, text);
}

std::string_view XmlAttribute(std::string_view tag, std::string_view name) {
  tag.remove_prefix(1);
  TakeXmlName(tag);
  for (std::string_view found, value; TakeAttribute(tag, found, value);) {
    if (found == name) return value;
  }
  return {};
}

std::vector<std::pair<std::string_view, std::string_view>> XmlAttributes(
    std::string_view tag) {
  tag.remove_prefix(1);
  TakeXmlName(tag);
  std::vector<std::pair<std::string_view, std::string_view>> all;
  for (std::string_view name, value; TakeAttribute(tag, name, value);)
    all.emplace_back(name, value);
  return all;
}

std::string XmlUnescaped(std::string_view xml) {
  std::string text;
  AppendCharacters(xml, /*has_references=*/true, text);
  return text;
}

}  // namespace tokendrop
