#ifndef TOKENDROP_BASE_OS_MAPPED_FILE_H_
#define TOKENDROP_BASE_OS_MAPPED_FILE_H_

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace tokendrop {

// Bytes that last as long as any copy of this does.
struct SharedBytes {
  std::shared_ptr<const void> owner;
  std::string_view view;
};

// Maps a whole file for reading. Its pages are read when touched, and all
// processes that map it share them.
absl::StatusOr<SharedBytes> MapFile(const std::string& path);

}  // namespace tokendrop

#endif  // TOKENDROP_BASE_OS_MAPPED_FILE_H_
