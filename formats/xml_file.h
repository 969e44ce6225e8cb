#ifndef TOKENDROP_FORMATS_XML_FILE_H_
#define TOKENDROP_FORMATS_XML_FILE_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

namespace tokendrop {

// The elements of an XML file, each known by the number of its first tag. The
// libraries do not say where a tag ends, and write tags back in their own
// spelling, so they cannot leave the rest of a file as it was.
class XmlFile {
 public:
  static constexpr size_t kNone = -1;
  static constexpr int kMaxDepth = 64;
  static constexpr int kMaxAttributes = 1000;

  struct Tag {
    enum Kind : uint8_t {
      kOpen,
      kClose,
      kEmpty,
      kCdata,
      kOther,  // A comment or a declaration.
    };

    uint32_t begin = 0;
    uint32_t end = 0;
    uint32_t last = 0;  // The tag that closes a kOpen, and else itself.
    Kind kind = kOther;
  };

  // `text` is UTF-8, is under 4 GiB, and must outlive the result. No entity but
  // XML's own five is resolved, and a file that declares any is refused. Errors
  // name the line.
  static absl::StatusOr<XmlFile> Parse(std::string_view text);

  // Parse takes an "&" that starts no reference for itself, as corpora have
  // many. A file that is to be written back must also pass this.
  absl::Status CheckAmpersands() const;

  std::string_view text() const { return text_; }
  const std::vector<Tag>& tags() const { return tags_; }
  size_t root() const { return root_; }

  // Whether `tag` starts an element.
  bool IsElement(size_t tag) const;

  // The number of the element's last tag.
  size_t Last(size_t element) const { return tags_[element].last; }

  // With and without a namespace's prefix. Empty unless IsElement.
  std::string_view FullName(size_t element) const;
  std::string_view Name(size_t element) const;

  // These are views into the text. A missing attribute's is null.
  std::string_view Whole(size_t element) const;
  std::string_view OpeningTag(size_t element) const;
  std::string_view Content(size_t element) const;
  std::string_view Attribute(size_t element, std::string_view name) const;

  // The line break and the spaces before the element, alone and with it.
  std::string_view Indent(size_t element) const;
  std::string_view WithIndent(size_t element) const;

  // The elements directly inside, and the last of them with a name, or kNone.
  std::vector<size_t> Children(size_t element) const;
  size_t Child(size_t element, std::string_view name) const;

  // The elements with a name at any depth inside, but not inside each other.
  std::vector<size_t> Descendants(size_t element, std::string_view name) const;

  // Appends the characters between `tag` and the tag before it, and then those
  // of `tag` if it is CDATA.
  void AppendTextUpTo(size_t tag, std::string& text) const;

 private:
  friend class XmlScanner;

  std::string_view text_;
  std::vector<Tag> tags_;
  size_t root_ = kNone;
  size_t loose_ampersand_ = kNone;  // The offset of the first.
};

// The value of an attribute in a well-formed tag, as typed. Null if it has
// none.
std::string_view XmlAttribute(std::string_view tag, std::string_view name);

// All their names and values.
std::vector<std::pair<std::string_view, std::string_view>> XmlAttributes(
    std::string_view tag);

// The characters that `xml`, which has no tags, stands for.
std::string XmlUnescaped(std::string_view xml);

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_XML_FILE_H_
