#ifndef TOKENDROP_FORMATS_TABLE_DELIMITED_TABLE_H_
#define TOKENDROP_FORMATS_TABLE_DELIMITED_TABLE_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "formats/table/columns.h"

namespace tokendrop {

// Reads TSV, or CSV with commas or semicolons, as programs and spreadsheets
// write them. Finds the delimiter, whether quotes are syntax or text, and,
// unless `has_header` says, a header among the first rows with titles above it.
absl::StatusOr<Columns> ParseDelimited(absl::Span<const std::string> lines,
                                       const ColumnWishes& wishes,
                                       std::optional<bool> has_header);

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_TABLE_DELIMITED_TABLE_H_
