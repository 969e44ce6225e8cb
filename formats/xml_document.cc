#include "formats/xml_document.h"

#include <unicode/utf16.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_format.h"
#include "base/json_fields.h"

namespace tokendrop {
namespace {

constexpr size_t kNone = std::string_view::npos;

int64_t LineAt(std::string_view text, size_t offset) {
  return 1 + std::ranges::count(text.substr(0, offset), '\n');
}

// Checked before the tree is built, which would take far more memory than the
// text.
absl::Status CheckMarkup(std::string_view text) {
  int depth = 0;
  for (size_t at = text.find('<'); at < text.size(); at = text.find('<', at)) {
    const std::string_view tag = text.substr(at);
    if (tag.starts_with("<!ENTITY")) {
      return Invalid(
          "it declares entities, which are never resolved; expand "
          "them first");
    }
    if (tag.starts_with("<!--") || tag.starts_with("<![CDATA[")) {
      at = text.find(tag[2] == '-' ? "-->" : "]]>", at);
      continue;
    }
    if (tag.starts_with("<!") || tag.starts_with("<?")) {
      at = tag[1] == '?' ? text.find("?>", at) : at + 1;
      continue;
    }
    at = text.find_first_of("\"'>", at);
    while (at < text.size() && text[at] != '>') {
      at = text.find(text[at], at + 1);
      if (at < text.size()) at = text.find_first_of("\"'>", at + 1);
    }
    if (tag.starts_with("</")) {
      --depth;
    } else if (at < text.size() && text[at - 1] != '/' &&
               ++depth > kMaxNesting) {
      return Invalid("XML is nested deeper than the limit of ", kMaxNesting,
                     " levels");
    }
  }
  return absl::OkStatus();
}

struct CharacterReference {
  uint32_t value = 0;  // 0 also for a number that is too large.
  size_t size = 0;
};

// The reference such as "&#228;" or "&#xE4;" that `text` starts with.
std::optional<CharacterReference> ReferenceAt(std::string_view text) {
  if (!text.starts_with("&#")) return std::nullopt;
  const bool hex = text.starts_with("&#x") || text.starts_with("&#X");
  const char* digits = text.data() + (hex ? 3 : 2);
  const char* last = text.data() + text.size();
  CharacterReference reference;
  const char* end =
      std::from_chars(digits, last, reference.value, hex ? 16 : 10).ptr;
  if (end == digits || end == last || *end != ';') return std::nullopt;
  reference.size = end + 1 - text.data();
  return reference;
}

// pugixml checks no reference: it would end a text at "&#0;", and write the
// halves of a surrogate pair, as Java's and .NET's tools export an emoji, as
// invalid UTF-8. A pair is rewritten as one reference of the same length.
absl::Status MendReferences(std::string& text) {
  for (size_t at = text.find_first_of("&<"); at != kNone;
       at = text.find_first_of("&<", at + 1)) {
    const std::string_view rest = std::string_view(text).substr(at);
    if (rest.starts_with("<!--") || rest.starts_with("<![CDATA[")) {
      at = text.find(rest[2] == '-' ? "-->" : "]]>", at);
      if (at == kNone) break;
      continue;
    }
    const std::optional<CharacterReference> first = ReferenceAt(rest);
    if (!first) continue;
    const auto second = ReferenceAt(rest.substr(first->size));
    if (U16_IS_LEAD(first->value) && second && U16_IS_TRAIL(second->value)) {
      const size_t size = first->size + second->size;
      text.replace(
          at, size,
          absl::StrFormat("&#x%0*x;", size - 4,
                          U16_GET_SUPPLEMENTARY(first->value, second->value)));
    } else if (first->value == 0 || first->value > 0x10ffff ||
               U_IS_SURROGATE(first->value)) {
      return Invalid("line ", LineAt(text, at), " has the reference ",
                     rest.substr(0, std::min<size_t>(first->size, 20)),
                     ", which names no character; mend or remove it");
    } else if (rest[2] == 'X') {
      text[at + 2] = 'x';
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ParseXml(std::string text, pugi::xml_document& document) {
  TD_RETURN_IF_ERROR(CheckMarkup(text));
  TD_RETURN_IF_ERROR(MendReferences(text));
  const pugi::xml_parse_result result = document.load_buffer(
      text.data(), text.size(), pugi::parse_default | pugi::parse_ws_pcdata,
      pugi::encoding_utf8);
  if (result.status == pugi::status_ok) return absl::OkStatus();
  return Invalid("line ", LineAt(text, result.offset),
                 " is not well-formed XML: ", result.description());
}

}  // namespace tokendrop
