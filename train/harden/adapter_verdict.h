#ifndef TOKENDROP_TRAIN_HARDEN_ADAPTER_VERDICT_H_
#define TOKENDROP_TRAIN_HARDEN_ADAPTER_VERDICT_H_

#include <string>

#include "absl/status/statusor.h"
#include "eval/report.h"
#include "train/data/corpus.h"
#include "train/run/decoding.h"

namespace tokendrop {

struct AdapterVerdict {
  GateResult result = GateResult::kCannotTell;  // kFail if measurably worse.
  std::string text;                             // For a terminal.
};

struct HeldOutText {
  ParallelText lines;

  // Whether the targets are the plain model's own translations. They can then
  // show that an adapter is broken, but never that it is better.
  bool is_self_labelled = false;
};

// Compares the two models on held-out lines, as they are and under `social`
// noise. `max_regression` is the BLEU that clean text may lose, if noisy text
// is shown to gain.
absl::StatusOr<AdapterVerdict> JudgeAdapter(const Engine& plain,
                                            const Engine& hardened,
                                            const Direction& direction,
                                            const HeldOutText& text,
                                            double max_regression);

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_HARDEN_ADAPTER_VERDICT_H_
