#ifndef TOKENDROP_FORMATS_TABLE_JSON_TABLE_H_
#define TOKENDROP_FORMATS_TABLE_JSON_TABLE_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "formats/table/columns.h"

namespace tokendrop {

// Reads JSON Lines, or one array of objects. Each key with a string is a
// column, also inside a "translation" object; a list of strings gives "KEY 1",
// "KEY 2" and so on. So does an object under a key that names a side, as in
// WMT25's "refs refA ref".
absl::StatusOr<Columns> ParseJsonRows(absl::Span<const std::string> lines);

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_TABLE_JSON_TABLE_H_
