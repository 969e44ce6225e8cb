#ifndef TOKENDROP_FORMATS_FILE_FORMAT_H_
#define TOKENDROP_FORMATS_FILE_FORMAT_H_

#include <cstdint>
#include <string_view>

namespace tokendrop {

enum class FileFormat : uint8_t {
  kLines,        // Plain text, or a table with delimiters.
  kJson,         // JSON Lines, or an array.
  kSgml,         // One side of a test set. IWSLT's XML is of this kind.
  kParallelXml,  // TMX, XLIFF or WMT's XML.
  kOtherXml,
  kPo,
};

// Tells the format from `head`, the start of a text.
FileFormat FormatOf(std::string_view head);

// The name of the encoding that `text` declares, as a part of it, or empty. It
// stands in the header of a PO file, an XML declaration or a <meta> tag.
std::string_view DeclaredEncoding(std::string_view text);

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_FILE_FORMAT_H_
