#ifndef TOKENDROP_TRAIN_RUN_RUN_FILES_H_
#define TOKENDROP_TRAIN_RUN_RUN_FILES_H_

#include <string>
#include <vector>

#include "absl/status/status.h"

// What a run writes into its folder.
namespace tokendrop {

inline constexpr const char* kCorpusFile = "corpus.bin";
inline constexpr const char* kLogFile = "log.jsonl";
inline constexpr const char* kBestFolder = "best";
inline constexpr const char* kRecentFolder = "checkpoints";

// A folder is built and taken apart under this name, and only renamed into and
// out of sight.
inline constexpr const char* kScratchFolder = ".partial";

// The names that a checkpoint or an adapter may have.
std::vector<std::string> ResultFiles();

// Shell patterns for those and all the rest, folders included.
std::vector<std::string> RunFiles();

// For a folder with no training state, in which no file can be a run's own but
// for an encoded corpus. Refuses it if a new run would replace another.
absl::Status CheckHoldsNoUsersFile(const std::string& folder);

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_RUN_RUN_FILES_H_
