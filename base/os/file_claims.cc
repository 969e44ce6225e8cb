#include "base/os/file_claims.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <system_error>
#include <utility>

#include "absl/base/no_destructor.h"
#include "base/os/files.h"
#include "base/os/output_folder.h"
#include "base/status.h"

namespace tokendrop {
namespace {

namespace fs = std::filesystem;

enum class Role : uint8_t { kInput, kStream, kOutput, kOutputFolder };

// Equal for all names of one regular file, and empty for any other kind.
std::string IdentityOf(const struct stat& info) {
  return S_ISREG(info.st_mode) ? absl::StrCat(info.st_dev, ":", info.st_ino)
                               : "";
}

// A file that is not there yet is known by the place where it would be.
std::string IdentityOf(const std::string& path) {
  if (struct stat info{}; stat(path.c_str(), &info) == 0)
    return IdentityOf(info);
  std::error_code error;
  return fs::weakly_canonical(fs::absolute(path, error), error);
}

// The superuser may write any file, so the mode counts as well.
bool IsReadOnly(const std::string& path) {
  struct stat info{};
  return stat(path.c_str(), &info) == 0 && S_ISREG(info.st_mode) &&
         ((info.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) == 0 ||
          access(path.c_str(), W_OK) != 0);
}

// Absolute, and ending in a slash, so that a folder's starts its files'.
std::string Place(const std::string& path) {
  std::error_code error;
  return (fs::absolute(path, error) / "").lexically_normal();
}

struct Use {
  std::string name;
  std::string path;  // Empty for a standard stream.
  std::string identity;
  Role role = Role::kInput;
  std::vector<std::string> updates;

  bool Writes() const { return role != Role::kInput; }
};

std::vector<Use> UsesOf(const FileClaim& claim, Role role) {
  if (role != Role::kOutputFolder && claim.members.empty()) {
    return {
        {claim.name, claim.path, IdentityOf(claim.path), role, claim.updates}};
  }
  std::vector<Use> uses;
  for (const std::string& name : NamesIn(claim.path, claim.members)) {
    const std::string path = fs::path(claim.path) / name;
    uses.push_back({claim.name, path, IdentityOf(path), role, {}});
  }
  return uses;
}

absl::Status CheckApart(const Use& one, const Use& other) {
  if (one.identity.empty() || one.identity != other.identity ||
      (!one.Writes() && !other.Writes()))
    return absl::OkStatus();
  const auto& [writer, user] =
      one.Writes() ? std::tie(one, other) : std::tie(other, one);
  if (std::ranges::count(writer.updates, user.name) > 0)
    return absl::OkStatus();
  const std::string& path = user.path.empty() ? writer.path : user.path;
  if (user.Writes()) {
    return Invalid(writer.name, " and ", user.name, " would both write ", path,
                   "; give each a file of its own");
  }
  if (writer.role == Role::kStream) {
    return Invalid(writer.name, " goes into the file of ", user.name,
                   path.empty() ? "" : ", ", path, "; send it elsewhere");
  }
  return Invalid(writer.name, " would replace the input ", path, " (",
                 user.name, "); write elsewhere, so that nothing is lost");
}

struct Claims {
  std::mutex mutex;
  bool has_begun = false;
  std::vector<Use> uses;
  std::vector<std::string> writable;  // As Place gives them.
};

Claims& TheClaims() {
  static absl::NoDestructor<Claims> claims;
  return *claims;
}

// Reading what is being written would never end.
absl::Status CheckStreams(const Claims& claims) {
  for (const Use& input : claims.uses) {
    if (input.name != kStandardInput) continue;
    for (const Use& use : claims.uses)
      TD_RETURN_IF_ERROR(CheckApart(input, use));
  }
  return absl::OkStatus();
}

absl::Status AddClaim(const FileClaim& claim, Role role) {
  Claims& claims = TheClaims();
  const std::scoped_lock lock(claims.mutex);
  if (!claims.has_begun || claim.path.empty()) return absl::OkStatus();
  if (role != Role::kInput) {
    std::erase_if(claims.uses, [&claim](const Use& use) {
      return use.role == Role::kInput && use.name == claim.name;
    });
  }
  if (role != Role::kOutputFolder && IsStandardOutput(claim.path))
    return role == Role::kInput ? CheckStreams(claims) : absl::OkStatus();
  const std::vector<Use> added = UsesOf(claim, role);
  for (const Use& use : added) {
    for (const Use& earlier : claims.uses)
      TD_RETURN_IF_ERROR(CheckApart(use, earlier));
    if (use.Writes() && IsReadOnly(use.path)) {
      return Invalid(use.name, " would replace ", use.path,
                     ", which is read-only; write elsewhere, or make it "
                     "writable");
    }
  }
  claims.uses.insert(claims.uses.end(), added.begin(), added.end());
  if (role != Role::kInput) claims.writable.push_back(Place(claim.path));
  return absl::OkStatus();
}

}  // namespace

void BeginClaims() {
  Claims& claims = TheClaims();
  const std::scoped_lock lock(claims.mutex);
  claims.has_begun = true;
  claims.uses.clear();
  claims.writable.clear();
  for (const auto& [descriptor, name] :
       {std::pair(STDIN_FILENO, kStandardInput),
        {STDOUT_FILENO, "standard output"},
        {STDERR_FILENO, "standard error"}}) {
    struct stat info{};
    if (fstat(descriptor, &info) != 0) continue;
    claims.uses.push_back(
        {.name = name,
         .identity = IdentityOf(info),
         .role = descriptor == STDIN_FILENO ? Role::kInput : Role::kStream});
  }
}

absl::Status ClaimInput(const FileClaim& claim) {
  return AddClaim(claim, Role::kInput);
}

absl::Status ClaimOutput(const FileClaim& claim) {
  return AddClaim(claim, Role::kOutput);
}

absl::Status ClaimOutputFolder(const FileClaim& claim) {
  return AddClaim(claim, Role::kOutputFolder);
}

// A command reads back what it keeps in its folders, and what it updates.
absl::Status CheckMayRead(const std::string& path) {
  Claims& claims = TheClaims();
  const std::scoped_lock lock(claims.mutex);
  if (!claims.has_begun) return absl::OkStatus();
  if (path == "-") return CheckStreams(claims);
  const Use read{.name = "read by this command",
                 .path = path,
                 .identity = IdentityOf(path)};
  for (const Use& use : claims.uses) {
    if (use.role != Role::kOutputFolder && use.updates.empty())
      TD_RETURN_IF_ERROR(CheckApart(read, use));
  }
  return absl::OkStatus();
}

absl::Status CheckMayWrite(const std::string& path) {
  Claims& claims = TheClaims();
  const std::scoped_lock lock(claims.mutex);
  const auto holds = [place = Place(path)](const std::string& claimed) {
    return place.starts_with(claimed);
  };
  // A file in memory has no name to lose.
  struct stat info{};
  if (!claims.has_begun || std::ranges::any_of(claims.writable, holds) ||
      (stat(path.c_str(), &info) == 0 && info.st_nlink == 0))
    return absl::OkStatus();
  return absl::InternalError(absl::StrCat(
      "cannot write ", path, ": the command did not claim it as an output"));
}

}  // namespace tokendrop
