#ifndef TOKENDROP_CORE_INPUT_XML_DOCUMENT_H_
#define TOKENDROP_CORE_INPUT_XML_DOCUMENT_H_

#include <pugixml.hpp>

#include "absl/status/status.h"
#include "core/input/line_reader.h"

namespace tokendrop {

// Reads all of `reader` into `document`, whose texts are then valid UTF-8.
// Resolves no entity but XML's own five, and refuses a file that declares any.
// Errors name the file and, where there is one, the line.
absl::Status LoadXml(LineReader& reader, pugi::xml_document& document);

}  // namespace tokendrop

#endif  // TOKENDROP_CORE_INPUT_XML_DOCUMENT_H_
