#ifndef TOKENDROP_FORMATS_DOCUMENTS_ZIP_ARCHIVE_H_
#define TOKENDROP_FORMATS_DOCUMENTS_ZIP_ARCHIVE_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"

struct zip;
struct zip_source;

namespace tokendrop {

inline constexpr size_t kMaxZipMembers = 10'000;
inline constexpr uint64_t kMaxUnpackedBytes = 1 << 30;  // Of all members.

// A zip file in memory. It unpacks only the members that are asked for.
class ZipArchive {
 public:
  struct Member {
    uint64_t index = 0;
    uint64_t size = 0;  // Unpacked, as the archive declares it.
  };

  // Refuses a file past the limits.
  static absl::StatusOr<std::unique_ptr<ZipArchive>> Open(std::string bytes);

  ZipArchive(const ZipArchive&) = delete;
  ZipArchive& operator=(const ZipArchive&) = delete;
  ~ZipArchive();

  // In any letter case.
  std::optional<Member> Find(const std::string& name) const;

  // Never unpacks more than the member's size.
  absl::StatusOr<std::string> Read(const Member& member) const;

  // The file with other contents for the members of those indices. The rest are
  // copied as they are packed. Nothing may be called after it.
  absl::StatusOr<std::string> Finish(
      const std::map<uint64_t, std::string>& contents);

 private:
  explicit ZipArchive(std::string bytes) : bytes_(std::move(bytes)) {}

  absl::Status CheckSizes() const;

  std::string bytes_;
  zip_source* source_ = nullptr;
  zip* archive_ = nullptr;
};

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_DOCUMENTS_ZIP_ARCHIVE_H_
