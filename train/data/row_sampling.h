#ifndef TOKENDROP_TRAIN_DATA_ROW_SAMPLING_H_
#define TOKENDROP_TRAIN_DATA_ROW_SAMPLING_H_

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "train/data/training_batch.h"

namespace tokendrop {

// Gives a sentence's index, and the number of its tokens that may be replaced.
// Returns how many to draw.
using DrawCount = absl::FunctionRef<int(int sentence, int replaceable)>;

// Draws rows of each sentence without replacement, each with a chance in
// proportion to its weight, and returns them in order. With no `weights`, all
// are alike. A sentence's draw follows from its own seed and `stream`, so it is
// the same in any part of a batch.
std::vector<int32_t> SampleRows(const Sequences& sentences,
                                const TokenRules& rules,
                                absl::Span<const float> weights,
                                DrawCount count,
                                absl::Span<const uint64_t> seeds,
                                uint64_t stream);

// The sources of `batch` with their dropped tokens put back.
Sequences UndroppedSources(const TrainingBatch& batch);

// Drops as many tokens from each source as it had lost, drawn anew by
// `importance`, which has a weight for each row.
void RedrawDrops(absl::Span<const float> importance, TrainingBatch& batch);

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_DATA_ROW_SAMPLING_H_
