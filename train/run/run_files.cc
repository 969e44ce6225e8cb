#include "train/run/run_files.h"

#include "base/os/files.h"
#include "base/os/mapped_file.h"
#include "base/os/output_folder.h"
#include "model/checkpoint/checkpoint.h"
#include "model/huggingface/adapter.h"
#include "train/run/training_state.h"

namespace tokendrop {
namespace {

bool IsEncodedCorpus(const std::string& path) {
  const absl::StatusOr<SharedBytes> bytes = MapFile(path);
  return bytes.ok() && bytes->view.starts_with("tokendrop corpus, format ");
}

}  // namespace

std::vector<std::string> ResultFiles() {
  return {kConfigFile,         kWeightsFile,       kAdapterConfigFile,
          kAdapterWeightsFile, kAdapterOriginFile, "joint.spm",
          "source.spm",        "target.spm",       "vocab.json",
          "target_vocab.json"};
}

std::vector<std::string> RunFiles() {
  std::vector<std::string> files = ResultFiles();
  files.insert(files.end(),
               {kTrainingStateFile, kCorpusFile, kLogFile, kBestFolder,
                kRecentFolder, kScratchFolder, "events.out.tfevents.*"});
  return files;
}

absl::Status CheckHoldsNoUsersFile(const std::string& folder) {
  std::vector<std::string> names = ResultFiles();
  names.insert(names.end(), {kLogFile, kScratchFolder});
  // A kill may have come between the corpus and the first state.
  if (!IsEncodedCorpus(JoinPath(folder, kCorpusFile)))
    names.emplace_back(kCorpusFile);
  return CheckHoldsNone(folder, names);
}

}  // namespace tokendrop
