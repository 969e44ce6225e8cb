#ifndef TOKENDROP_TEXT_MARKUP_H_
#define TOKENDROP_TEXT_MARKUP_H_

#include <cstddef>
#include <cstdint>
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
  size_t partner = kNone;  // Only HTML's blocks may lack theirs.

  std::string_view In(std::string_view text) const {
    return text.substr(begin, end - begin);
  }
};

// Finds and pairs the tags of `text`, which may be a fragment. The parsers of
// libxml2 and pugixml do not say where a tag ends, and write tags back in their
// own spelling. "<unk>" is no tag. Errors name the tag and its line.
absl::StatusOr<std::vector<Tag>> FindTags(std::string_view text, Markup markup);

// Whether no sentence goes on across `tag`, as with <p> and <li>.
bool IsBlock(const Tag& tag, Markup markup);

// Whether the content of the element that `tag` opens is not to be translated.
bool IsLeftAlone(const Tag& tag, std::string_view text);

// The value of an attribute of a tag, as a view into it. Null if it has none.
std::string_view AttributeOf(std::string_view tag, std::string_view name);

// `text` as character data.
std::string EscapeText(std::string_view text);

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_MARKUP_H_
