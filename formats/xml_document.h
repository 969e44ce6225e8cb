#ifndef TOKENDROP_FORMATS_XML_DOCUMENT_H_
#define TOKENDROP_FORMATS_XML_DOCUMENT_H_

#include <pugixml.hpp>
#include <string>

#include "absl/status/status.h"

namespace tokendrop {

// Parses `text` into `document`, whose texts are then valid UTF-8. Resolves no
// entity but XML's own five, and refuses a file that declares any. Errors name
// the line, where there is one.
absl::Status ParseXml(std::string text, pugi::xml_document& document);

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_XML_DOCUMENT_H_
