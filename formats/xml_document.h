#ifndef TOKENDROP_FORMATS_XML_DOCUMENT_H_
#define TOKENDROP_FORMATS_XML_DOCUMENT_H_

#include <pugixml.hpp>

#include "absl/status/status.h"
#include "formats/line_reader.h"

namespace tokendrop {

// Reads all of `reader` into `document`, whose texts are then valid UTF-8.
// Resolves no entity but XML's own five, and refuses a file that declares any.
// Errors name the file and, where there is one, the line.
absl::Status LoadXml(LineReader& reader, pugi::xml_document& document);

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_XML_DOCUMENT_H_
