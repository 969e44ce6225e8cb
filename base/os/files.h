#ifndef TOKENDROP_BASE_OS_FILES_H_
#define TOKENDROP_BASE_OS_FILES_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

// Bytes on disk. A path that cannot be opened is the user's mistake and gives
// InvalidArgument or NotFound; a read or write that fails later gives Internal.
// Every message names the path.
namespace tokendrop {

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  int get() const { return fd_; }

 private:
  int fd_;
};

std::string JoinPath(std::string_view folder, std::string_view name);
bool PathExists(const std::string& path);
bool IsStandardOutput(const std::string& path);

// Opens a file or a pipe; "-" is standard input.
absl::StatusOr<Descriptor> OpenForReading(const std::string& path);

// Waits for data and appends at most `most` bytes. False at the end.
absl::StatusOr<bool> ReadSome(const Descriptor& file, const std::string& path,
                              size_t most, std::string& bytes);

absl::StatusOr<std::string> ReadFile(const std::string& path);

// A secret kept in a file, without the white space around it. Must be printable
// ASCII, as it goes into a header.
absl::StatusOr<std::string> ReadToken(const std::string& path);

// Makes `path` and its parents, and checks that files can be made in it.
absl::Status MakeFolder(const std::string& path);

// Keeps other processes from locking `folder` while the result lives.
absl::StatusOr<Descriptor> LockFolder(const std::string& folder);

// A file that replaces `path` only at Commit, so that a kill, an error or a
// full disk leaves what was there before. Until then it has no name, so a kill
// leaves nothing else; a file system that cannot do that, such as NFS, gets a
// unique name. Of two writers to one path, the last to commit stays, whole.
// Standard output ("-"), pipes and devices are written directly.
class OutputFile {
 public:
  static absl::StatusOr<OutputFile> Create(const std::string& path);

  OutputFile(OutputFile&& other) noexcept;
  OutputFile& operator=(OutputFile&& other) noexcept;
  ~OutputFile();

  absl::Status Write(std::string_view bytes);
  absl::Status Commit();

  bool IsTerminal() const;

 private:
  // The place of the file before it replaces `path_`.
  struct Draft {
    std::string path;  // Empty when written directly or committed.
    bool is_named = false;
  };

  OutputFile(Descriptor file, std::string path, Draft draft);

  Descriptor file_;
  std::string path_;
  Draft draft_;
};

// Writes a whole OutputFile.
absl::Status WriteFile(const std::string& path, std::string_view bytes);

absl::Status AppendToFile(const std::string& path, std::string_view bytes);

}  // namespace tokendrop

#endif  // TOKENDROP_BASE_OS_FILES_H_
