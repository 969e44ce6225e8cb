#ifndef TOKENDROP_FORMATS_PO_TABLE_H_
#define TOKENDROP_FORMATS_PO_TABLE_H_

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "formats/line_reader.h"
#include "formats/table/columns.h"

namespace tokendrop {

// Reads a gettext catalogue into the columns "msgid" and "msgstr". A message
// with a plural gives two rows. A fuzzy message has no translation, and an
// obsolete one no row.
absl::StatusOr<Columns> ReadPo(LineReader& reader);

struct PoMessage {
  std::optional<std::string> context;
  std::string singular;
  std::string plural;
  std::vector<std::string> translations;  // One for each msgstr.
  bool is_fuzzy = false;
  bool is_obsolete = false;

  bool IsHeader() const { return singular.empty() && !context; }
  bool HasText() const {
    return !std::ranges::all_of(translations, &std::string::empty);
  }
};

// The messages of a catalogue in UTF-8, in order.
absl::StatusOr<std::vector<PoMessage>> ReadPoMessages(std::string text,
                                                      size_t most);

// Whether `msgfmt --check` would take `translation` for a message with flags
// such as "c-format".
bool PassesPoChecks(const std::string& source, const std::string& translation,
                    const std::vector<std::string>& formats);

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_PO_TABLE_H_
