#include "base/os/small_file.h"

#include "base/os/files.h"
#include "base/status.h"

namespace tokendrop {

absl::StatusOr<std::string> ReadSmallFile(const std::string& path,
                                          std::string_view kind,
                                          size_t most_kib) {
  TD_ASSIGN_OR_RETURN(const Descriptor file, OpenForReading(path));
  std::string bytes;
  for (bool more = true; more;) {
    TD_ASSIGN_OR_RETURN(more, ReadSome(file, path, 1 << 16, bytes));
    if (bytes.size() > most_kib << 10) {
      return Invalid(path, " is larger than the limit of ", most_kib,
                     " KiB for ", kind);
    }
  }
  return bytes;
}

}  // namespace tokendrop
