#ifndef TOKENDROP_TRAIN_HARDEN_LABELS_H_
#define TOKENDROP_TRAIN_HARDEN_LABELS_H_

#include <cstdint>
#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "train/data/corpus.h"
#include "train/run/decoding.h"

namespace tokendrop {

inline constexpr const char* kLabelsFile = "labels.jsonl";

struct LabelLimits {
  int64_t tokens = 0;  // Of the labels. Once either is reached, labelling ends.
  absl::Duration time;
  int max_length = 0;  // A sentence of more pieces is left out.
};

// Who translates the text of a model.
struct Labeller {
  Decoding decoding;
  const Engine* teacher = nullptr;  // Null for the model itself.
};

// Splits the first of `lines` into sentences, repairs them as Translate would,
// and pairs them with the labeller's translations. They are kept in `path` as
// they come, and another call goes on from there. The result has at least one
// run of lines, whatever the limits.
// `on_progress` is called after each write.
absl::StatusOr<ParallelText> Label(
    const Checkpoint& model, const Labeller& labeller,
    absl::Span<const std::string> lines, const LabelLimits& limits,
    const std::string& path, const std::function<absl::Status()>& on_progress);

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_HARDEN_LABELS_H_
