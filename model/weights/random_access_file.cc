#include "model/weights/random_access_file.h"

#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/status.h"

namespace tokendrop {
namespace {

absl::Status Truncated() { return Invalid("the file is truncated"); }

}  // namespace

absl::StatusOr<std::shared_ptr<const RandomAccessFile>> RandomAccessFile::Open(
    const std::string& path) {
  TD_ASSIGN_OR_RETURN(Descriptor file, OpenForReading(path));
  const off_t size = lseek(file.get(), 0, SEEK_END);
  if (size < 0) return Invalid(path, " is not a regular file");
  return std::make_shared<const RandomAccessFile>(std::move(file), size);
}

absl::StatusOr<std::string> RandomAccessFile::Read(uint64_t offset,
                                                   uint64_t count) const {
  if (!Holds(offset, count)) return Truncated();
  std::string bytes(count, '\0');
  TD_RETURN_IF_ERROR(ReadInto(offset, absl::MakeSpan(bytes)));
  return bytes;
}

absl::Status RandomAccessFile::ReadInto(uint64_t offset,
                                        absl::Span<char> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = pread(file_.get(), bytes.data(), bytes.size(),
                                static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) {
      return absl::InternalError(std::generic_category().message(errno));
    }
    if (count == 0) return Truncated();
    bytes.remove_prefix(count);
    offset += count;
  }
  return absl::OkStatus();
}

uint64_t LittleEndian(std::string_view bytes) {
  uint64_t number = 0;
  for (size_t i = bytes.size(); i > 0; --i) {
    number = number << 8 | static_cast<uint8_t>(bytes[i - 1]);
  }
  return number;
}

}  // namespace tokendrop
