#ifndef TOKENDROP_FORMATS_CATALOGUES_XML_EDITS_H_
#define TOKENDROP_FORMATS_CATALOGUES_XML_EDITS_H_

#include <string>
#include <string_view>

#include "formats/documents/edits.h"
#include "formats/xml_file.h"

namespace tokendrop {

// `tag` with an attribute set to `value`, which is XML, or without it if
// `value` is null.
std::string WithAttribute(std::string tag, std::string_view name,
                          std::string_view value);

// "<a>" for "<a/>" or "<a>".
std::string AsOpeningTag(std::string_view tag);

// Declares in the root of `into` the prefixes that only the root of `from` has,
// so that elements can move from that to this.
Edit NamespacesFor(const XmlFile& from, const XmlFile& into);

// An XML comment that holds `xml`, which may itself have comments.
std::string EarlierVersionComment(std::string_view xml);

// The `xml` of such a comment. Empty for any other.
std::string EarlierVersionIn(std::string_view comment);

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_CATALOGUES_XML_EDITS_H_
