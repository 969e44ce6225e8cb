#include "train/harden/folders.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <utility>

#include "base/os/file_claims.h"
#include "base/os/output_folder.h"
#include "base/status.h"
#include "flags/console/progress.h"
#include "train/harden/labels.h"
#include "train/run/run_files.h"

namespace tokendrop {
namespace {

namespace fs = std::filesystem;

bool IsInside(const std::string& inner, const std::string& outer) {
  return JoinPath(FullPath(inner), "")
      .starts_with(JoinPath(FullPath(outer), ""));
}

// The files of a hardening that are there.
std::vector<std::string> OwnNamesIn(const std::string& folder) {
  return NamesIn(folder, HardeningFiles());
}

// Without a record, no file in the folder is ours.
absl::StatusOr<std::optional<HardeningRecord>> RecordIn(
    const std::string& folder) {
  const std::string path = JoinPath(folder, kHardeningFile);
  if (PathExists(path)) return LoadRecord(path);
  TD_RETURN_IF_ERROR(CheckHoldsNone(folder, OwnNamesIn(folder)));
  return std::nullopt;
}

absl::Status CheckSameJob(const HardeningRecord& record,
                          const std::string& job_hash,
                          const std::string& folder) {
  if (record.job_hash == job_hash) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      "cannot resume the hardening in ", folder,
      ": the model, its direction, the teacher, the text, --held-out or --seed "
      "differs. "
      "Repeat its command, delete that folder, or use another --output"));
}

// "robust.work" for "robust".
std::string WorkFolderBeside(const std::string& output) {
  fs::path path = fs::path(output).lexically_normal();
  if (!path.has_filename()) path = path.parent_path();
  if (path.filename() == "." || path.filename() == "..")
    path = FullPath(output);
  return path.string() + ".work";
}

}  // namespace

std::vector<std::string> HardeningFiles() {
  std::vector<std::string> files = RunFiles();
  files.insert(files.end(), {kLabelsFile, kHardeningFile});
  return files;
}

HardeningFolders::HardeningFolders(std::string output, const std::string& work)
    : output_(std::move(output)),
      work_(work.empty() ? WorkFolderBeside(output_) : work),
      work_follows_output_(work.empty()) {}

absl::StatusOr<Descriptor> HardeningFolders::Open(
    const std::string& job_hash) const {
  if (IsInside(work_, output_) || IsInside(output_, work_)) {
    return Invalid(
        "--work-dir and --output must lie apart, as the work files hold the "
        "text");
  }
  // It shows now, and not after the training, if the output cannot be written.
  TD_RETURN_IF_ERROR(OutputFolder::Create(output_).status());
  TD_ASSIGN_OR_RETURN(const auto result, RecordIn(output_));
  if (result) {
    TD_RETURN_IF_ERROR(CheckSameJob(*result, job_hash, output_));
    if (result->version == 1) TD_RETURN_IF_ERROR(MoveWorkFilesOut(*result));
    if (!PathExists(record_path())) {
      return absl::FailedPreconditionError(absl::StrCat(
          "the hardening in ", output_,
          " cannot go on without its work files, ", "which are not in ", work_,
          "; give their --work-dir, or use another --output"));
    }
  }
  TD_RETURN_IF_ERROR(About("--work-dir", MakeFolder(work_)));
  TD_ASSIGN_OR_RETURN(Descriptor lock, LockFolder(work_));
  TD_ASSIGN_OR_RETURN(const auto run, RecordIn(work_));
  if (run && run->published && !result && work_follows_output_) {
    TD_RETURN_IF_ERROR(SetFinishedRunAside());
    TD_RETURN_IF_ERROR(MakeFolder(work_));
    return LockFolder(work_);
  }
  if (run) TD_RETURN_IF_ERROR(CheckSameJob(*run, job_hash, work_));
  return lock;
}

// The result may only have been moved, and its training is worth hours.
absl::Status HardeningFolders::SetFinishedRunAside() const {
  std::string aside;
  for (int i = 1; aside.empty() || PathExists(aside); ++i)
    aside = absl::StrCat(work_, ".", i);
  TD_RETURN_IF_ERROR(ClaimOutputFolder({"--work-dir", aside}));
  if (const absl::Status status = Rename(work_, aside); !status.ok()) {
    return absl::FailedPreconditionError(absl::StrCat(
        status.message(),
        "; it holds a finished hardening, so empty it, or name it as "
        "--work-dir to go on"));
  }
  Note(absl::StrCat("starting anew, as ", output_,
                    " holds no result; the earlier work files are now in ",
                    aside));
  return absl::OkStatus();
}

// All is copied before anything is deleted, and the output's record changes
// last. So after a kill this does the rest.
absl::Status HardeningFolders::MoveWorkFilesOut(
    const HardeningRecord& record) const {
  TD_ASSIGN_OR_RETURN(const Descriptor lock, LockFolder(output_));
  const std::vector<std::string> names = OwnNamesIn(output_);
  const absl::StatusOr<HardeningRecord> copied = LoadRecord(record_path());
  if (!copied.ok() || copied->job_hash != record.job_hash ||
      copied->seconds != record.seconds) {
    TD_ASSIGN_OR_RETURN(OutputFolder copy, OutputFolder::Create(work_));
    TD_RETURN_IF_ERROR(CheckHoldsNone(work_, OwnNamesIn(work_)));
    for (const std::string& name : names) {
      TD_RETURN_IF_ERROR(
          Copy(JoinPath(output_, name), JoinPath(copy.draft(), name)));
    }
    TD_RETURN_IF_ERROR(copy.Commit());
  }
  Note(absl::StrCat("moving the work files of ", output_, " to ", work_));
  const std::vector<std::string> result = ResultFiles();
  for (const std::string& name : names) {
    if (name != kHardeningFile && std::ranges::count(result, name) == 0)
      TD_RETURN_IF_ERROR(Erase(JoinPath(output_, name)));
  }
  return SaveSummary(record, JoinPath(output_, kHardeningFile));
}

absl::Status HardeningFolders::Publish(HardeningRecord record) const {
  TD_ASSIGN_OR_RETURN(const Descriptor lock, LockFolder(work_));
  TD_ASSIGN_OR_RETURN(OutputFolder output, OutputFolder::Create(output_));
  // Something else may have been put there while the training ran.
  TD_ASSIGN_OR_RETURN(const auto earlier, RecordIn(output_));
  if (earlier)
    TD_RETURN_IF_ERROR(CheckSameJob(*earlier, record.job_hash, output_));
  for (const std::string& name : NamesIn(work_, ResultFiles())) {
    TD_RETURN_IF_ERROR(
        Copy(JoinPath(work_, name), JoinPath(output.draft(), name)));
  }
  TD_RETURN_IF_ERROR(
      SaveSummary(record, JoinPath(output.draft(), kHardeningFile)));
  TD_RETURN_IF_ERROR(output.CommitReplacing());
  record.published = true;
  return SaveRecord(record, record_path());
}

}  // namespace tokendrop
