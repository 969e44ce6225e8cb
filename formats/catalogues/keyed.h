#ifndef TOKENDROP_FORMATS_CATALOGUES_KEYED_H_
#define TOKENDROP_FORMATS_CATALOGUES_KEYED_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "formats/catalogues/catalogue.h"
#include "formats/catalogues/entries.h"

// Catalogues with a file for each language, whose entries are paired by their
// keys. A format reads its files into trees, and translates single values. The
// update and the plurals are the same for all.
namespace tokendrop {

struct KeyedNode {
  enum Kind : uint8_t {
    kText,
    kGroup,  // Its children have keys.
    kList,   // Its children are known by their places.

    // These are copied into a new file. An existing one gets a missing kData,
    // but not the others, for which the program turns to the source's file.
    kData,
    kResource,
    kFixedText,  // Marked as not to be translated.
  };

  Kind kind = kData;
  bool is_gap = false;  // Whether it is how the format says "not translated".
  std::string key;

  // Views into the file.
  std::string_view lead;   // The line break and the spaces before it.
  std::string_view whole;  // From its key on, and with any mark for review.
  std::string_view value;  // Of a group or a list, all between its brackets.

  // Only for a text that is a form of a plural. Its key ends with this.
  std::string_view category;

  // The key of the sibling that this describes, if any. It is only added to an
  // existing file together with that.
  std::string describes;

  std::vector<KeyedNode> children;
};

struct KeyedFile {
  KeyedNode root;
  std::string_view language;  // Where it names its language. May be null.
};

// A value of the document's text that is still a source.
struct KeyedTask {
  std::string_view value;
  EntryText about;
};

struct KeyedFormat {
  std::string_view separator;  // Between siblings.

  // The result has views into `text`.
  absl::StatusOr<KeyedFile> (*read)(std::string_view text);

  // Adds the pieces and the slots of `tasks`, which are in the text's order.
  absl::Status (*add_slots)(ParsedDocument& document, const DocumentText& input,
                            std::vector<KeyedTask> tasks,
                            const DocumentOptions& options);
};

// As ParseUpdate, but `existing` may be null.
absl::StatusOr<ParsedDocument> ParseKeyed(const DocumentText& input,
                                          const DocumentText* existing,
                                          const CatalogueFormat& format,
                                          const DocumentOptions& options);

// The line break and the spaces that `before` ends with, if they are not many.
std::string_view LeadAtEnd(std::string_view before);

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_CATALOGUES_KEYED_H_
