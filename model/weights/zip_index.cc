#include "model/weights/zip_index.h"

#include <algorithm>
#include <string_view>

#include "base/status.h"

// The offsets of the fields are those of PKWARE's APPNOTE, section 4.3.
namespace tokendrop {
namespace {

constexpr uint64_t kSeeZip64 = 0xffffffff;
constexpr uint64_t kMostDirectoryBytes = 8 << 20;

absl::Status Damaged() {
  return Invalid("its zip archive is damaged or truncated");
}

// 0 beyond the end of `record`.
uint64_t Field(std::string_view record, size_t offset, size_t size) {
  return LittleEndian(record.substr(std::min(offset, record.size()), size));
}

absl::StatusOr<std::string> ReadDirectory(const RandomAccessFile& file) {
  constexpr size_t kLocatorBytes = 20;
  const uint64_t tail_size = std::min<uint64_t>(file.size(), 66'000);
  TD_ASSIGN_OR_RETURN(const std::string tail,
                      file.Read(file.size() - tail_size, tail_size));
  const size_t end = tail.rfind("PK\5\6");
  if (end == std::string::npos) return Damaged();
  ByteRange directory{.offset = Field(tail, end + 16, 4),
                      .size = Field(tail, end + 12, 4)};
  if (end >= kLocatorBytes && tail.substr(end - kLocatorBytes, 4) == "PK\6\7") {
    TD_ASSIGN_OR_RETURN(const std::string record,
                        file.Read(Field(tail, end - kLocatorBytes + 8, 8), 56));
    directory = {.offset = Field(record, 48, 8), .size = Field(record, 40, 8)};
  }
  if (directory.size > kMostDirectoryBytes) return Damaged();
  return file.Read(directory.offset, directory.size);
}

// The size of the member that `entry` lists, and the offset of its header.
ByteRange Locate(std::string_view entry, std::string_view extra) {
  while (extra.size() >= 4 && Field(extra, 0, 2) != 1) {
    extra.remove_prefix(std::min<size_t>(extra.size(), 4 + Field(extra, 2, 2)));
  }
  // The zip64 block has only the numbers that did not fit, in this order.
  uint64_t numbers[] = {Field(entry, 24, 4), Field(entry, 20, 4),
                        Field(entry, 42, 4)};
  size_t next = 4;
  for (uint64_t& number : numbers) {
    if (number != kSeeZip64) continue;
    number = Field(extra, next, 8);
    next += 8;
  }
  return {.offset = numbers[2], .size = numbers[0]};
}

}  // namespace

absl::StatusOr<std::map<std::string, ByteRange>> IndexZip(
    const RandomAccessFile& file) {
  constexpr size_t kEntryBytes = 46;
  constexpr size_t kHeaderBytes = 30;
  TD_ASSIGN_OR_RETURN(const std::string directory, ReadDirectory(file));
  std::map<std::string, ByteRange> members;
  for (std::string_view entry = directory; !entry.empty();) {
    const size_t name_size = Field(entry, 28, 2);
    const size_t extra_size = Field(entry, 30, 2);
    const size_t size =
        kEntryBytes + name_size + extra_size + Field(entry, 32, 2);
    if (!entry.starts_with("PK\1\2") || size > entry.size()) return Damaged();
    const std::string name(entry.substr(kEntryBytes, name_size));
    if (Field(entry, 10, 2) != 0) {
      return Invalid("its member ", name,
                     " is compressed; use the file as PyTorch wrote it");
    }
    ByteRange range =
        Locate(entry, entry.substr(kEntryBytes + name_size, extra_size));
    TD_ASSIGN_OR_RETURN(const std::string header,
                        file.Read(range.offset, kHeaderBytes));
    range.offset += kHeaderBytes + Field(header, 26, 2) + Field(header, 28, 2);
    if (!header.starts_with("PK\3\4") || !file.Holds(range.offset, range.size))
      return Damaged();
    members[name] = range;
    entry.remove_prefix(size);
  }
  return members;
}

}  // namespace tokendrop
