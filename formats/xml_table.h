#ifndef TOKENDROP_FORMATS_XML_TABLE_H_
#define TOKENDROP_FORMATS_XML_TABLE_H_

#include "absl/status/statusor.h"
#include "formats/line_reader.h"
#include "formats/table/columns.h"

namespace tokendrop {

// Reads TMX, with a column for each language; XLIFF 1 or 2, with one for the
// source and one for the target; or WMT's XML, with one for the source and each
// reference.
absl::StatusOr<Columns> ReadXml(LineReader& reader);

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_XML_TABLE_H_
