#ifndef TOKENDROP_FORMATS_ALIGNED_TEXT_H_
#define TOKENDROP_FORMATS_ALIGNED_TEXT_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "formats/line_reader.h"

namespace tokendrop {

// The segments of a source, a reference or a system's output.
struct Side {
  std::string name;  // For messages.
  std::vector<std::string> lines;
  std::vector<std::string> keys;  // The ids of SGML segments; else empty.
};

// Reads plain text with a segment a line, or SGML, which may hold several
// sides. An empty file is an error, as is TMX or another format for both sides.
absl::StatusOr<std::vector<Side>> ReadSides(LineReader& reader);
absl::StatusOr<std::vector<Side>> ReadSides(const std::string& path,
                                            const std::string& encoding);

// Gives the sides equal lengths, and those with keys one order. Blank lines at
// the very end do not count; any other difference is an error that names both.
absl::Status Align(std::vector<Side>& sides);

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_ALIGNED_TEXT_H_
