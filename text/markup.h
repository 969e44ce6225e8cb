#ifndef TOKENDROP_TEXT_MARKUP_H_
#define TOKENDROP_TEXT_MARKUP_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "api/options.h"

namespace tokendrop {

inline constexpr size_t kMaxMarkupDepth = 256;

// A tag, comment or declaration, by its place in a text.
struct Tag {
  enum Kind : uint8_t { kOpen, kClose, kEmpty };
  static constexpr size_t kNone = -1;

  size_t begin = 0;
  size_t end = 0;
  Kind kind = kEmpty;
  std::string name;        // In lower case for HTML; empty for a comment.
  size_t partner = kNone;  // In HTML, any tag may lack its own.

  // Of a kOpen: where its element ends, with or without a closing tag.
  size_t end_of_element = 0;

  std::string_view In(std::string_view text) const {
    return text.substr(begin, end - begin);
  }
};

// Finds and pairs the tags of `text`, which may be a fragment. The parser of
// libxml2 does not say where a tag ends, and writes tags back in its own
// spelling. "<unk>" is no tag. It stops after `most` tags, and then pairs
// none.
//
// HTML is read as a browser reads it, so nothing is an error. An error in XML
// names the tag and its line.
absl::StatusOr<std::vector<Tag>> FindTags(std::string_view text, Markup markup,
                                          size_t most = Tag::kNone);

// Whether no sentence goes on across `tag`, as with <p> and <li>.
bool IsBlock(const Tag& tag, Markup markup);

struct TagAttribute {
  std::string_view name;
  std::string_view value;  // Without its quotes. Null if there is no "=".
  bool is_quoted = false;
};

// Views into `tag`, in order.
std::vector<TagAttribute> AttributesOf(std::string_view tag);

// The value of an attribute of a tag, as a view into it. Null if it has none.
std::string_view AttributeOf(std::string_view tag, std::string_view name);

// Whether an element of HTML asks to be translated, or not to be. Null if it
// follows its parent.
std::optional<bool> OwnTranslateMode(std::string_view tag);

// `text` as character data.
std::string EscapeText(std::string_view text);

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_MARKUP_H_
