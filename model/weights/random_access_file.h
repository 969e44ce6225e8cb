#ifndef TOKENDROP_MODEL_WEIGHTS_RANDOM_ACCESS_FILE_H_
#define TOKENDROP_MODEL_WEIGHTS_RANDOM_ACCESS_FILE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "base/os/files.h"

namespace tokendrop {

// A file that is read a part at a time. It is not mapped, so one that is cut
// short meanwhile gives an error and not a signal. Thread-safe.
class RandomAccessFile {
 public:
  static absl::StatusOr<std::shared_ptr<const RandomAccessFile>> Open(
      const std::string& path);

  RandomAccessFile(Descriptor file, uint64_t size)
      : file_(std::move(file)), size_(size) {}

  uint64_t size() const { return size_; }
  bool Holds(uint64_t offset, uint64_t count) const {
    return offset <= size_ && count <= size_ - offset;
  }

  // A range beyond the end is refused before anything is allocated.
  absl::StatusOr<std::string> Read(uint64_t offset, uint64_t count) const;
  absl::Status ReadInto(uint64_t offset, absl::Span<char> bytes) const;

 private:
  Descriptor file_;
  uint64_t size_;
};

// The unsigned little-endian number in up to eight `bytes`.
uint64_t LittleEndian(std::string_view bytes);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_WEIGHTS_RANDOM_ACCESS_FILE_H_
