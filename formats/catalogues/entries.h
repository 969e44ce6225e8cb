#ifndef TOKENDROP_FORMATS_CATALOGUES_ENTRIES_H_
#define TOKENDROP_FORMATS_CATALOGUES_ENTRIES_H_

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "formats/documents/document.h"
#include "text/message/message.h"
#include "text/message/plurals.h"

// What the entries of all catalogues share.
namespace tokendrop {

// The most entries in a catalogue, translated or not.
inline constexpr size_t kMaxEntries = 400'000;

absl::Status TooManyEntries();

using Pieces = absl::Span<ParsedDocument::Piece>;

// What is known of a text before it is parsed.
struct EntryText {
  std::string name;  // For warnings.
  int64_t line = 0;
  std::optional<int> count;  // As in a Message.
};

// Adds the piece for `typed`, and gives its index. If that could not be parsed
// as `message`, it will come back as it is, with a warning.
absl::StatusOr<size_t> AddEntryPiece(ParsedDocument& document,
                                     absl::StatusOr<Message> message,
                                     std::string_view typed, EntryText about);

// The kinds of warning that `pieces` have, as in "numbers, spans".
std::string WarningKinds(Pieces pieces);

// The name of something inside `outer`. It is cut short, so that names do not
// take more memory than the file.
std::string InnerName(std::string_view outer, std::string_view between,
                      std::string_view inner);

struct CountedSource {
  std::string text;
  std::optional<int> count;
};

// What to translate for a form of a plural. A form that serves several numbers
// must hold the count, even if the source's singular does not:
//
//   the form serves   singular   plural     text       count
//   1                 One file   %d files   One file
//   0 and 1           One file   %d files   %d file    1
//   1, 21, 31...      The file   %d files   %d files   21
//   2, 3, 4...        One file   %d files   %d files   23
CountedSource SourceFor(const PluralForm& form, std::string_view singular,
                        std::string_view plural);

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_CATALOGUES_ENTRIES_H_
