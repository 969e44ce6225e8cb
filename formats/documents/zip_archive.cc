#include "formats/documents/zip_archive.h"

#include <zip.h>

#include <string_view>
#include <utility>

#include "base/status.h"

namespace tokendrop {
namespace {

absl::Status DamagedZip(std::string_view why) {
  return Invalid("it is a damaged zip archive: ", why);
}

// libzip would first read every entry of the directory into memory.
bool HasTooManyMembers(std::string_view bytes) {
  constexpr std::string_view kEntry = "PK\1\2";
  size_t count = 0;
  for (size_t at = bytes.find(kEntry); at != std::string_view::npos;
       at = bytes.find(kEntry, at + 1)) {
    if (++count > kMaxZipMembers) return true;
  }
  return false;
}

}  // namespace

absl::StatusOr<std::unique_ptr<ZipArchive>> ZipArchive::Open(
    std::string bytes) {
  if (HasTooManyMembers(bytes))
    return Invalid("it has more than the limit of ", kMaxZipMembers,
                   " members");
  std::unique_ptr<ZipArchive> result(new ZipArchive(std::move(bytes)));
  zip_error_t error;
  zip_error_init(&error);
  result->source_ = zip_source_buffer_create(result->bytes_.data(),
                                             result->bytes_.size(), 0, &error);
  if (result->source_ != nullptr)
    result->archive_ = zip_open_from_source(result->source_, 0, &error);
  absl::Status status = result->archive_ == nullptr
                            ? DamagedZip(zip_error_strerror(&error))
                            : result->CheckSizes();
  zip_error_fini(&error);
  // The archive would free the source, from which the new file is read.
  if (result->archive_ != nullptr) zip_source_keep(result->source_);
  if (!status.ok()) return status;
  return result;
}

ZipArchive::~ZipArchive() {
  if (archive_ != nullptr) zip_discard(archive_);
  zip_source_free(source_);
}

absl::Status ZipArchive::CheckSizes() const {
  uint64_t unpacked = 0;
  uint64_t packed = 0;
  for (int64_t i = 0; i < zip_get_num_entries(archive_, 0); ++i) {
    zip_stat_t member;
    if (zip_stat_index(archive_, i, 0, &member) != 0)
      return DamagedZip(zip_strerror(archive_));
    if (member.size > kMaxUnpackedBytes - unpacked) {
      return Invalid("it unpacks to more than the limit of ",
                     kMaxUnpackedBytes >> 20, " MiB");
    }
    if (member.comp_size > bytes_.size() - packed)
      return DamagedZip("its members overlap");
    unpacked += member.size;
    packed += member.comp_size;
  }
  return absl::OkStatus();
}

std::optional<ZipArchive::Member> ZipArchive::Find(
    const std::string& name) const {
  zip_stat_t member;
  if (zip_stat(archive_, name.c_str(), 0, &member) != 0 &&
      zip_stat(archive_, name.c_str(), ZIP_FL_NOCASE, &member) != 0)
    return std::nullopt;
  return Member{member.index, member.size};
}

absl::StatusOr<std::string> ZipArchive::Read(const Member& member) const {
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
      zip_fopen_index(archive_, member.index, 0), zip_fclose);
  if (file == nullptr) return DamagedZip(zip_strerror(archive_));
  std::string content(member.size, '\0');
  const int64_t size = zip_fread(file.get(), content.data(), content.size());
  // The checksum is compared only on reading past the end.
  char more = 0;
  const int64_t extra = size < 0 ? size : zip_fread(file.get(), &more, 1);
  if (extra < 0) return DamagedZip(zip_file_strerror(file.get()));
  if (extra > 0 || size != std::ssize(content))
    return DamagedZip("a member has not the size that it declares");
  return content;
}

absl::StatusOr<std::string> ZipArchive::Finish(
    const std::map<uint64_t, std::string>& contents) {
  if (contents.empty()) return bytes_;
  constexpr int kUsualLevel = 6;
  for (const auto& [index, content] : contents) {
    zip_stat_t old;
    zip_stat_index(archive_, index, 0, &old);
    zip_source_t* source =
        zip_source_buffer(archive_, content.data(), content.size(), 0);
    if (source == nullptr ||
        zip_file_replace(archive_, index, source, 0) != 0) {
      zip_source_free(source);
      return DamagedZip(zip_strerror(archive_));
    }
    // With its old time, the same input gives the same bytes.
    zip_file_set_mtime(archive_, index, old.mtime, 0);
    zip_set_file_compression(archive_, index, ZIP_CM_DEFLATE, kUsualLevel);
  }
  if (zip_close(archive_) != 0) return DamagedZip(zip_strerror(archive_));
  archive_ = nullptr;
  zip_stat_t file;
  if (zip_source_stat(source_, &file) != 0 || zip_source_open(source_) != 0)
    return DamagedZip(zip_error_strerror(zip_source_error(source_)));
  std::string written(file.size, '\0');
  const int64_t size = zip_source_read(source_, written.data(), written.size());
  zip_source_close(source_);
  if (size != std::ssize(written)) return DamagedZip("it cannot be written");
  return written;
}

}  // namespace tokendrop
