#ifndef TOKENDROP_FORMATS_TABLE_TABLE_HEADER_H_
#define TOKENDROP_FORMATS_TABLE_TABLE_HEADER_H_

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "base/unicode.h"
#include "formats/table/columns.h"

namespace tokendrop {

struct TableRow {
  size_t line = 0;  // From 1.
  std::vector<std::string> fields;

  size_t Filled() const {
    return std::ranges::count_if(
        fields, [](const std::string& field) { return !IsBlank(field); });
  }

  // Without the blank fields at the end.
  size_t Width() const {
    size_t width = fields.size();
    while (width > 0 && IsBlank(fields[width - 1])) --width;
    return width;
  }
};

// Removes the header from `rows`, with any titles above it, and returns it.
// Unless `has_header` says, a header is known by the names in it or, in a table
// of three columns or more, by how it differs from the rows below.
std::optional<TableRow> TakeHeader(absl::Span<const TableRow>& rows,
                                   const ColumnWishes& wishes,
                                   std::optional<bool> has_header,
                                   Columns& table);

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_TABLE_TABLE_HEADER_H_
