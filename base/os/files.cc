#include "base/os/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <random>
#include <system_error>

#include "absl/strings/ascii.h"
#include "base/os/file_claims.h"
#include "base/os/small_file.h"
#include "base/status.h"
#include "base/unicode.h"

namespace tokendrop {
namespace {

std::string Describe(std::string_view action, std::string_view path) {
  const std::string reason = std::generic_category().message(errno);
  return absl::StrCat("cannot ", action, " ", path, ": ", reason);
}

absl::Status WriteAll(const Descriptor& file, std::string_view path,
                      std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(file.get(), bytes.data(), bytes.size());
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) return absl::InternalError(Describe("write", path));
    bytes.remove_prefix(written);
  }
  return absl::OkStatus();
}

absl::StatusOr<Descriptor> OpenForWriting(const std::string& path, int flags,
                                          std::string_view shown_path) {
  Descriptor file(
      open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666));
  if (file.get() < 0) return Invalid(Describe("write", shown_path));
  return file;
}

}  // namespace

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

std::string JoinPath(std::string_view folder, std::string_view name) {
  return std::filesystem::path(folder) / name;
}

bool PathExists(const std::string& path) {
  return access(path.c_str(), F_OK) == 0;
}

bool IsStandardOutput(const std::string& path) {
  return path == "-" || path == "/dev/stdout";
}

absl::StatusOr<Descriptor> OpenForReading(const std::string& path) {
  TD_RETURN_IF_ERROR(CheckMayRead(path));
  Descriptor file(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                              : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.get() < 0) {
    const auto code = errno == ENOENT ? absl::StatusCode::kNotFound
                                      : absl::StatusCode::kInvalidArgument;
    return absl::Status(code, Describe("read", path));
  }
  struct stat info{};
  if (fstat(file.get(), &info) == 0 && S_ISDIR(info.st_mode)) {
    return Invalid(path, " is a folder; give a file");
  }
  return file;
}

absl::StatusOr<bool> ReadSome(const Descriptor& file, const std::string& path,
                              size_t most, std::string& bytes) {
  const size_t before = bytes.size();
  bytes.resize(before + most);
  ssize_t count = 0;
  do {
    count = read(file.get(), bytes.data() + before, most);
  } while (count < 0 && errno == EINTR);
  bytes.resize(before + std::max<ssize_t>(count, 0));
  if (count < 0) return absl::InternalError(Describe("read", path));
  return count > 0;
}

absl::StatusOr<std::string> ReadFile(const std::string& path) {
  constexpr size_t kBlock = 1 << 16;
  TD_ASSIGN_OR_RETURN(const Descriptor file, OpenForReading(path));
  std::string bytes;
  if (struct stat info{}; fstat(file.get(), &info) == 0) {
    bytes.reserve(info.st_size + kBlock);
  }
  for (bool more = true; more;) {
    TD_ASSIGN_OR_RETURN(more, ReadSome(file, path, kBlock, bytes));
  }
  return bytes;
}

absl::StatusOr<std::string> ReadToken(const std::string& path) {
  TD_ASSIGN_OR_RETURN(const std::string text,
                      ReadSmallFile(path, "a token", 16));
  std::string token(TrimBlank(text));
  if (token.empty() || !std::ranges::all_of(token, absl::ascii_isgraph)) {
    return Invalid(path, " must hold one token of printable ASCII characters");
  }
  return token;
}

absl::Status MakeFolder(const std::string& path) {
  TD_RETURN_IF_ERROR(CheckMayWrite(path));
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) {
    return Invalid("cannot make the folder ", path, ": ", error.message());
  }
  if (access(path.c_str(), W_OK | X_OK) != 0) {
    return Invalid(Describe("write in", path));
  }
  return absl::OkStatus();
}

absl::StatusOr<Descriptor> LockFolder(const std::string& folder) {
  Descriptor lock(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (lock.get() < 0) return Invalid(Describe("open", folder));
  // Other errors come from file systems without locks, which must still work.
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    return absl::FailedPreconditionError(
        absl::StrCat("another run is using ", folder,
                     "; wait for it or use another folder"));
  }
  return lock;
}

OutputFile::OutputFile(Descriptor file, std::string path, Draft draft)
    : file_(std::move(file)),
      path_(std::move(path)),
      draft_(std::move(draft)) {}

OutputFile::OutputFile(OutputFile&& other) noexcept
    : file_(std::move(other.file_)),
      path_(std::move(other.path_)),
      draft_(std::exchange(other.draft_, {})) {}

OutputFile& OutputFile::operator=(OutputFile&& other) noexcept {
  std::swap(file_, other.file_);
  std::swap(path_, other.path_);
  std::swap(draft_, other.draft_);
  return *this;
}

OutputFile::~OutputFile() {
  if (draft_.is_named) unlink(draft_.path.c_str());
}

absl::StatusOr<OutputFile> OutputFile::Create(const std::string& path) {
  if (IsStandardOutput(path)) {
    return OutputFile(Descriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)),
                      "standard output", {});
  }
  if (path.empty()) return Invalid("the output path is empty");
  TD_RETURN_IF_ERROR(CheckMayWrite(path));
  struct stat info{};
  const bool exists = stat(path.c_str(), &info) == 0;
  if (!exists && errno != ENOENT) return Invalid(Describe("write", path));
  if (exists && !S_ISREG(info.st_mode)) {
    TD_ASSIGN_OR_RETURN(Descriptor file, OpenForWriting(path, 0, path));
    return OutputFile(std::move(file), path, {});
  }
  // Replace the file that a link points to, not the link.
  std::error_code error;
  std::string target = std::filesystem::canonical(path, error);
  if (error) target = path;
  // Not made from the target's name, which may be as long as a name can be.
  std::random_device random;
  const std::string folder = std::filesystem::absolute(target).parent_path();
  Draft draft{.path = JoinPath(
                  folder, absl::StrCat(".partial-", random(), "-", random()))};
  Descriptor file(open(folder.c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666));
  if (file.get() < 0) {
    TD_ASSIGN_OR_RETURN(file, OpenForWriting(draft.path, O_EXCL, path));
    draft.is_named = true;
  }
  if (exists) fchmod(file.get(), info.st_mode & 0777);
  return OutputFile(std::move(file), std::move(target), std::move(draft));
}

absl::Status OutputFile::Write(std::string_view bytes) {
  return WriteAll(file_, path_, bytes);
}

bool OutputFile::IsTerminal() const { return isatty(file_.get()) != 0; }

absl::Status OutputFile::Commit() {
  if (draft_.path.empty()) return absl::OkStatus();
  if (fsync(file_.get()) != 0)
    return absl::InternalError(Describe("write", path_));
  // A link cannot replace a file, so the draft takes its own name first.
  const std::string open_file = absl::StrCat("/proc/self/fd/", file_.get());
  draft_.is_named =
      draft_.is_named || linkat(AT_FDCWD, open_file.c_str(), AT_FDCWD,
                                draft_.path.c_str(), AT_SYMLINK_FOLLOW) == 0;
  if (!draft_.is_named || std::rename(draft_.path.c_str(), path_.c_str()) != 0)
    return absl::InternalError(Describe("write", path_));
  draft_ = {};
  return absl::OkStatus();
}

absl::Status WriteFile(const std::string& path, std::string_view bytes) {
  TD_ASSIGN_OR_RETURN(OutputFile file, OutputFile::Create(path));
  TD_RETURN_IF_ERROR(file.Write(bytes));
  return file.Commit();
}

absl::Status AppendToFile(const std::string& path, std::string_view bytes) {
  TD_RETURN_IF_ERROR(CheckMayWrite(path));
  TD_ASSIGN_OR_RETURN(const Descriptor file,
                      OpenForWriting(path, O_APPEND, path));
  return WriteAll(file, path, bytes);
}

}  // namespace tokendrop
