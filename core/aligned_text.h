#ifndef TOKENDROP_CORE_ALIGNED_TEXT_H_
#define TOKENDROP_CORE_ALIGNED_TEXT_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/line_reader.h"

namespace tokendrop {

// Reads files whose lines correspond, such as a source and its references, and
// gives them equal lengths. Blank lines at the very end do not count. A file
// with no text, or with more lines than another, is an error that names it.
absl::StatusOr<std::vector<TextFile>> ReadAligned(
    const std::vector<std::string>& paths, const std::string& encoding);

}  // namespace tokendrop

#endif  // TOKENDROP_CORE_ALIGNED_TEXT_H_
