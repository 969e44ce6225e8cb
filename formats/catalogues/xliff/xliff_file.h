#ifndef TOKENDROP_FORMATS_CATALOGUES_XLIFF_XLIFF_FILE_H_
#define TOKENDROP_FORMATS_CATALOGUES_XLIFF_XLIFF_FILE_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "text/markup.h"

namespace tokendrop {

// The elements of an XLIFF file, each known by the number of its first tag.
class XliffFile {
 public:
  static constexpr size_t kNone = Tag::kNone;

  // `text` must outlive the result.
  static absl::StatusOr<XliffFile> Parse(std::string_view text);

  std::string_view text() const { return text_; }
  const std::vector<Tag>& tags() const { return tags_; }
  size_t root() const { return root_; }
  bool is_version_2() const { return is_version_2_; }

  // The number of the element's last tag.
  size_t Last(size_t element) const;

  // Without a namespace's prefix.
  std::string_view Name(size_t element) const;

  // These are views into the text. A missing attribute's is null.
  std::string_view Whole(size_t element) const;
  std::string_view OpeningTag(size_t element) const;
  std::string_view Content(size_t element) const;
  std::string_view Attribute(size_t element, std::string_view name) const;

  // The line break and the spaces before the element, alone and with it.
  std::string_view Indent(size_t element) const;
  std::string_view WithIndent(size_t element) const;

  // Those directly inside, and the last of them with a name, or kNone.
  std::vector<size_t> Children(size_t element) const;
  size_t Child(size_t element, std::string_view name) const;

  // For a <trans-unit> or a <segment>: whether it has a target with text that
  // no state marks as still to be translated.
  bool IsTranslated(size_t pair) const;

 private:
  std::string_view text_;
  std::vector<Tag> tags_;
  size_t root_ = 0;
  bool is_version_2_ = false;
};

// `tag` with an attribute set to `value`, which is XML, or without it if
// `value` is null.
std::string WithAttribute(std::string tag, std::string_view name,
                          std::string_view value);

// An XML comment that holds `xml`, which may itself have comments.
std::string EarlierVersionComment(std::string_view xml);

// The `xml` of such a comment. Empty for any other.
std::string EarlierVersionIn(std::string_view comment);

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_CATALOGUES_XLIFF_XLIFF_FILE_H_
