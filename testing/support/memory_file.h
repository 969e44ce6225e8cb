#ifndef TOKENDROP_TESTING_SUPPORT_MEMORY_FILE_H_
#define TOKENDROP_TESTING_SUPPORT_MEMORY_FILE_H_

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <string>

#include "absl/log/absl_check.h"
#include "base/os/files.h"

namespace tokendrop {

// Gives a fuzzer's input a path, without touching a disk.
class MemoryFile {
 public:
  MemoryFile(const uint8_t* data, size_t size) {
    ABSL_CHECK_EQ(write(file_.get(), data, size), static_cast<ssize_t>(size));
  }

  std::string path() const {
    return "/proc/self/fd/" + std::to_string(file_.get());
  }

 private:
  Descriptor file_{memfd_create("input", MFD_CLOEXEC)};
};

}  // namespace tokendrop

#endif  // TOKENDROP_TESTING_SUPPORT_MEMORY_FILE_H_
