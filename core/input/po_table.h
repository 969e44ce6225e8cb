#ifndef TOKENDROP_CORE_INPUT_PO_TABLE_H_
#define TOKENDROP_CORE_INPUT_PO_TABLE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/input/line_reader.h"
#include "core/input/table/columns.h"

namespace tokendrop {

// Reads a gettext catalogue into the columns "msgid" and "msgstr". A message
// with a plural gives two rows. A fuzzy message has no translation, and an
// obsolete one no row.
absl::StatusOr<Columns> ReadPo(LineReader& reader);

struct PoMessage {
  std::string singular;  // Empty for the header.
  std::string plural;
  int forms = 1;  // How many msgstr it has.
  bool is_translated = false;
};

// The messages of a catalogue in UTF-8, in order, but for obsolete ones.
absl::StatusOr<std::vector<PoMessage>> ReadPoMessages(std::string text);

}  // namespace tokendrop

#endif  // TOKENDROP_CORE_INPUT_PO_TABLE_H_
