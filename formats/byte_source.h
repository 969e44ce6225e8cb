#ifndef TOKENDROP_FORMATS_BYTE_SOURCE_H_
#define TOKENDROP_FORMATS_BYTE_SOURCE_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"

namespace tokendrop {

// A stream of bytes, read a block at a time.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  // Appends the next block, which may be empty, and returns false at the end.
  // Waits for input at most once, so an open pipe's bytes are never held back.
  virtual absl::StatusOr<bool> Read(std::string& bytes) = 0;

  // Whether Read would return without waiting.
  virtual bool Ready() const = 0;

  bool has_mark = false;  // Whether a byte-order mark was taken off its start.
};

// How messages name `path`, in which "-" is standard input.
std::string DisplayName(const std::string& path);

// Opens a file or pipe as UTF-8 without a byte-order mark. Undoes gzip, and
// converts from the encoding that a mark announces, or else from `encoding`
// (any name that ICU knows; empty means UTF-8). UTF-8 passes unchecked, and
// bytes invalid in another encoding become invalid UTF-8, so that the caller
// can name the line.
absl::StatusOr<std::unique_ptr<ByteSource>> OpenText(
    const std::string& path, const std::string& encoding);

// The same for a file's `bytes` in memory. `name` is for messages.
absl::StatusOr<std::unique_ptr<ByteSource>> OpenBytes(
    std::string bytes, const std::string& name, const std::string& encoding);

// Only the conversion, for text in memory.
absl::StatusOr<std::string> ConvertToUtf8(std::string bytes,
                                          const std::string& encoding);

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_BYTE_SOURCE_H_
