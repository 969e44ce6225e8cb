// A file is a run of TFRecords, each an Event of TensorBoard's event.proto. The
// few fields needed are written here directly.

#include "train/run/event_file.h"

#include "absl/crc/crc32c.h"
#include "absl/time/clock.h"
#include "base/os/files.h"

namespace tokendrop {
namespace {

// A field's first byte: its number, then how its value is laid out.
constexpr char kWallTime = 1 << 3 | 1;  // Of Event.
constexpr char kStep = 2 << 3;
constexpr char kFileVersion = 3 << 3 | 2;
constexpr char kSummary = 5 << 3 | 2;
constexpr char kSessionLog = 7 << 3 | 2;
constexpr char kValue = 1 << 3 | 2;  // Of Summary.
constexpr char kTag = 1 << 3 | 2;    // Of Summary.Value.
constexpr char kSimpleValue = 2 << 3 | 5;
constexpr char kStatus = 1 << 3;  // Of SessionLog.
constexpr int kStarted = 1;

template <typename T>
std::string Fixed(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string Varint(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

std::string Sized(const std::string& bytes) {
  return Varint(bytes.size()) + bytes;
}

std::string WithChecksum(const std::string& bytes) {
  const auto crc = static_cast<uint32_t>(absl::ComputeCrc32c(bytes));
  return bytes + Fixed<uint32_t>((crc >> 15 | crc << 17) + 0xa282ead8);
}

std::string Record(int64_t step, const std::string& field) {
  const double now = absl::ToDoubleSeconds(absl::Now() - absl::UnixEpoch());
  const std::string event =
      kWallTime + Fixed(now) + kStep + Varint(step) + field;
  return WithChecksum(Fixed<uint64_t>(event.size())) + WithChecksum(event);
}

}  // namespace

absl::Status EventFile::Write(int64_t step, const Scalars& scalars) {
  std::string records;
  if (path_.empty()) {
    // TensorBoard reads the files in the order of their names.
    path_ =
        JoinPath(folder_, absl::FormatTime("events.out.tfevents.%s.%E6f",
                                           absl::Now(), absl::UTCTimeZone()));
    records =
        Record(0, kFileVersion + Sized("brain.Event:2")) +
        Record(first_step_, kSessionLog + Sized(kStatus + Varint(kStarted)));
  }
  std::string summary;
  for (const auto& [tag, value] : scalars)
    summary += kValue + Sized(kTag + Sized(tag) + kSimpleValue + Fixed(value));
  return AppendToFile(path_, records + Record(step, kSummary + Sized(summary)));
}

}  // namespace tokendrop
