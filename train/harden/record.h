#ifndef TOKENDROP_TRAIN_HARDEN_RECORD_H_
#define TOKENDROP_TRAIN_HARDEN_RECORD_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace tokendrop {

inline constexpr int kHardeningFormatVersion = 2;
inline constexpr const char* kHardeningFile = "hardening.json";

// What resuming a hardening needs, beside its labels and its training state.
struct HardeningRecord {
  // As read. Version 1 kept the work files in the output folder.
  int version = kHardeningFormatVersion;

  std::string job_hash;  // Of the model, the direction, the seed and the text.
  double seconds = 0;    // Spent so far, in all.
  double scoring_seconds = 0;  // That one validation takes.
  bool labelled = false;
  bool published = false;  // Whether a result has gone into the output.

  // The held-out lines' references, or the model's own translations of them.
  std::vector<std::string> targets;

  // For each of kWatchedNoise. Empty until they are measured.
  std::vector<double> before;
  std::vector<double> after;

  // On the latest finished run, as in a report. Empty until there is one.
  std::string verdict;
};

absl::Status SaveRecord(const HardeningRecord& record, const std::string& path);

// The same without `targets`, so that it holds no text.
absl::Status SaveSummary(const HardeningRecord& record,
                         const std::string& path);

absl::StatusOr<HardeningRecord> LoadRecord(const std::string& path);

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_HARDEN_RECORD_H_
