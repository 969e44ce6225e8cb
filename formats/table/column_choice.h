#ifndef TOKENDROP_FORMATS_TABLE_COLUMN_CHOICE_H_
#define TOKENDROP_FORMATS_TABLE_COLUMN_CHOICE_H_

#include <cstddef>
#include <vector>

#include "absl/status/statusor.h"
#include "formats/table/columns.h"

namespace tokendrop {

struct ColumnChoice {
  size_t source = 0;
  std::vector<size_t> targets;  // Empty if there is nothing but the source.

  // Whether only their order set these apart from other columns of text.
  bool is_guess = false;
};

// `name` may be a number from 1. `flag` is for the error.
absl::StatusOr<size_t> ColumnByName(const Columns& table, std::string_view flag,
                                    const std::string& name);

// Goes by the wishes, then by the names, then by the order. Where that leaves a
// doubt, the error names the flag that settles it. With `source_only`, there
// are no targets, and a doubt about them is no error.
absl::StatusOr<ColumnChoice> ChooseColumns(const Columns& table,
                                           const ColumnWishes& wishes,
                                           bool source_only);

// Makes one column of those for regions of a language, such as en-US and en-GB,
// if no row has both. Columns stay apart if their scripts differ, if `wishes`
// name one, or if they ask for the target in another region.
void JoinRegions(const ColumnWishes& wishes, Columns& table);

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_TABLE_COLUMN_CHOICE_H_
