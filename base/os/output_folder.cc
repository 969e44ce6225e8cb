#include "base/os/output_folder.h"

#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "base/os/file_claims.h"
#include "base/sha256.h"
#include "base/status.h"

namespace tokendrop {
namespace {

namespace fs = std::filesystem;

// Inside a folder that exists: the draft, and its name once it is complete.
constexpr const char* kDraft = ".partial-files";
constexpr const char* kComplete = ".complete-files";

absl::Status Failure(std::string_view action, const std::string& path,
                     std::error_code error) {
  if (!error) return absl::OkStatus();
  return absl::InternalError(
      absl::StrCat("cannot ", action, " ", path, ": ", error.message()));
}

// A reader starts from a config, and so finds either nothing or all.
absl::Status MoveCompleteFilesInto(const std::string& folder) {
  const std::string complete = JoinPath(folder, kComplete);
  std::vector<std::string> names = NamesIn(complete);
  std::ranges::stable_sort(names, {}, [](const std::string& name) {
    return std::pair(name.ends_with("config.json"), name == "config.json");
  });
  for (const std::string& name : names)
    TD_RETURN_IF_ERROR(
        Rename(JoinPath(complete, name), JoinPath(folder, name)));
  return Erase(complete);
}

// A hash, as the folder's own name may be as long as a name can be.
std::string DraftBeside(const std::string& path) {
  fs::path full = FullPath(path);
  return full.replace_filename(
      ".partial-" + Sha256Of(full.filename().string()).substr(0, 16));
}

}  // namespace

absl::StatusOr<OutputFolder> OutputFolder::Create(const std::string& path) {
  if (path.empty()) return Invalid("the output path is empty");
  TD_RETURN_IF_ERROR(CheckMayWrite(path));
  const bool exists = PathExists(path);
  if (exists) TD_RETURN_IF_ERROR(MakeFolder(path));
  std::string draft = exists ? JoinPath(path, kDraft) : DraftBeside(path);
  TD_RETURN_IF_ERROR(ClaimOutputFolder({.name = path, .path = draft}));
  TD_RETURN_IF_ERROR(About(path, MakeFolder(draft)));
  TD_ASSIGN_OR_RETURN(Descriptor lock, About(path, LockFolder(draft)));
  for (const std::string& name : NamesIn(draft))
    TD_RETURN_IF_ERROR(Erase(JoinPath(draft, name)));
  OutputFolder folder(std::move(lock), path, std::move(draft));
  if (exists) TD_RETURN_IF_ERROR(MoveCompleteFilesInto(path));
  return folder;
}

OutputFolder::OutputFolder(OutputFolder&& other) noexcept
    : lock_(std::move(other.lock_)),
      path_(std::move(other.path_)),
      draft_(std::exchange(other.draft_, {})) {}

OutputFolder::~OutputFolder() {
  std::error_code error;
  if (!draft_.empty()) fs::remove_all(draft_, error);
}

absl::Status OutputFolder::Commit() {
  TD_RETURN_IF_ERROR(CheckHoldsNone(path_, NamesIn(draft_)));
  return CommitReplacing();
}

absl::Status OutputFolder::CommitReplacing() {
  const bool exists = PathExists(path_);
  TD_RETURN_IF_ERROR(
      Rename(draft_, exists ? JoinPath(path_, kComplete) : path_));
  draft_.clear();
  return exists ? MoveCompleteFilesInto(path_) : absl::OkStatus();
}

std::string FullPath(const std::string& folder) {
  std::error_code error;
  const fs::path full =
      fs::weakly_canonical(fs::absolute(folder, error), error);
  return full.has_filename() ? full : full.parent_path();
}

absl::Status CheckHoldsNone(const std::string& folder,
                            const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (!PathExists(JoinPath(folder, name))) continue;
    return Invalid(folder, " already holds ", name,
                   "; use another folder, so that nothing is lost");
  }
  return absl::OkStatus();
}

std::vector<std::string> NamesIn(const std::string& folder,
                                 const std::vector<std::string>& patterns) {
  std::vector<std::string> names;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename();
    const auto matches = [&name](const std::string& pattern) {
      return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
    };
    if (std::ranges::any_of(patterns, matches)) names.push_back(name);
  }
  std::ranges::sort(names);
  return names;
}

absl::Status Erase(const std::string& path) {
  TD_RETURN_IF_ERROR(CheckMayWrite(path));
  std::error_code error;
  fs::remove_all(path, error);
  return Failure("delete", path, error);
}

absl::Status Rename(const std::string& from, const std::string& to) {
  TD_RETURN_IF_ERROR(CheckMayWrite(from));
  TD_RETURN_IF_ERROR(CheckMayWrite(to));
  std::error_code error;
  fs::rename(from, to, error);
  return Failure("rename", from, error);
}

absl::Status Copy(const std::string& from, const std::string& to) {
  if (std::error_code error; fs::is_directory(from, error)) {
    TD_RETURN_IF_ERROR(MakeFolder(to));
    for (const std::string& name : NamesIn(from))
      TD_RETURN_IF_ERROR(Copy(JoinPath(from, name), JoinPath(to, name)));
    return absl::OkStatus();
  }
  // Unlike the standard library's copy, an OutputFile is flushed to the disk.
  TD_ASSIGN_OR_RETURN(const Descriptor source, OpenForReading(from));
  TD_ASSIGN_OR_RETURN(OutputFile copy, OutputFile::Create(to));
  std::string block;
  for (bool more = true; more; block.clear()) {
    TD_ASSIGN_OR_RETURN(more, ReadSome(source, from, 1 << 20, block));
    TD_RETURN_IF_ERROR(copy.Write(block));
  }
  return copy.Commit();
}

}  // namespace tokendrop
