#ifndef TOKENDROP_FORMATS_CATALOGUES_PO_PO_ENTRIES_H_
#define TOKENDROP_FORMATS_CATALOGUES_PO_PO_ENTRIES_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "formats/po_table.h"

// Gettext's library reads a catalogue, but would write it with other line
// breaks. So we take the meaning of each entry from it, and keep the lines.
namespace tokendrop {

struct PoLine {
  enum Kind : uint8_t {
    kComment,     // A translator's, or a blank line.
    kFromSource,  // "#." and "#:", which a template brings.
    kFlags,       // "#,"
    kPrevious,    // "#|"
    kDomain,
    kKey,  // Of msgctxt, msgid or msgid_plural.
    kTranslation,
  };

  Kind kind = kComment;
  std::string_view text;  // Without its end.
};

struct PoEntry {
  PoMessage message;
  std::vector<PoLine> lines;  // From its first comment on.

  // From the start of the first line of `kind`, or of a later kind, to the end.
  std::string_view TextFrom(PoLine::Kind kind) const;

  // From the first msgstr to the end of the last string.
  std::string_view Translations() const;

  std::vector<std::string> Flags() const;

  std::string Name() const;  // For warnings.
};

struct PoFile {
  std::string_view text;
  std::vector<PoEntry> entries;
  std::vector<PoLine> last_comments;  // After all entries.
  std::string_view line_end = "\n";

  // Null if it has none.
  const PoEntry* Header() const;
};

// The result has views into `text`.
absl::StatusOr<PoFile> SplitPo(const std::string& text);

// `text` as a string of PO, on one line.
std::string Quoted(const std::string& text);

// A translator's comment that keeps a translation which is being replaced.
std::string EarlierTranslationComment(const std::string& translation);

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_CATALOGUES_PO_PO_ENTRIES_H_
