#ifndef TOKENDROP_CORE_INPUT_XML_TABLE_H_
#define TOKENDROP_CORE_INPUT_XML_TABLE_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "core/input/columns.h"

namespace tokendrop {

// Reads TMX, with a column for each language, or WMT's XML, with one for the
// source and each reference. `text` is UTF-8. Resolves no entity but XML's own
// five, and refuses a document that declares any.
absl::StatusOr<Columns> ParseXml(std::string_view text);

}  // namespace tokendrop

#endif  // TOKENDROP_CORE_INPUT_XML_TABLE_H_
