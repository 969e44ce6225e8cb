#ifndef TOKENDROP_BASE_OS_SMALL_FILE_H_
#define TOKENDROP_BASE_OS_SMALL_FILE_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace tokendrop {

// ReadFile, but it stops at once past `most_kib`, even in a pipe or a device.
// That error names the `kind` of file, such as "a token".
absl::StatusOr<std::string> ReadSmallFile(const std::string& path,
                                          std::string_view kind,
                                          size_t most_kib);

}  // namespace tokendrop

#endif  // TOKENDROP_BASE_OS_SMALL_FILE_H_
