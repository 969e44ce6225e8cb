#include "base/os/mapped_file.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

#include "base/os/files.h"
#include "base/status.h"

namespace tokendrop {

absl::StatusOr<SharedBytes> MapFile(const std::string& path) {
  TD_ASSIGN_OR_RETURN(const Descriptor file, OpenForReading(path));
  const auto size = static_cast<size_t>(lseek(file.get(), 0, SEEK_END));
  if (size == 0) return SharedBytes();
  void* data = mmap(nullptr, size, PROT_READ, MAP_SHARED, file.get(), 0);
  if (data == MAP_FAILED)
    return absl::ErrnoToStatus(errno, "cannot map " + path);
  return SharedBytes{
      .owner = {data, [size](void* start) { munmap(start, size); }},
      .view = {static_cast<const char*>(data), size}};
}

}  // namespace tokendrop
