#ifndef TOKENDROP_FORMATS_PARALLEL_TEXT_H_
#define TOKENDROP_FORMATS_PARALLEL_TEXT_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "formats/aligned_text.h"
#include "formats/table/columns.h"

// The one way in which all three programs read parallel text. docs/inputs.md
// lists the formats.
namespace tokendrop {

// Either `data`, or `source` with any number of `targets`.
struct ParallelFiles {
  std::string source;
  std::vector<std::string> targets;
  std::string data;
  std::string noisy_source;  // Beside `source`; may be empty.
};

struct ReadOptions {
  std::string encoding;  // See OpenText.
  ColumnWishes columns;
  std::optional<bool> has_header;  // Empty to find out.

  // Takes no target from a data file, and so skips no row for lacking one.
  bool source_only = false;

  std::string noisy_column;  // Of a data file; may be empty.
};

struct ParallelSides {
  std::vector<Side> sides;  // The source, then each target, equally long.
  std::vector<std::string>
      noisy;  // The source as typed, if that was asked for.

  // The options' or, failing that, the file's. Empty if unknown.
  std::string source_language;
  std::string target_language;

  // How a data file was read, and all that was skipped or changed.
  std::vector<std::string> notes;
};

absl::StatusOr<ParallelSides> ReadParallel(const ParallelFiles& files,
                                           const ReadOptions& options);

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_PARALLEL_TEXT_H_
