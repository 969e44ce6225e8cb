#ifndef TOKENDROP_TRAIN_DATA_TOKEN_DROP_H_
#define TOKENDROP_TRAIN_DATA_TOKEN_DROP_H_

#include <cstdint>

#include "absl/types/span.h"
#include "base/names.h"
#include "base/random.h"
#include "model/vocabulary/tokenizer.h"
#include "train/data/training_batch.h"

namespace tokendrop {

// What a dropped token becomes (Section 2.1 of the paper).
enum class DropMethod : uint8_t { kUnkTag, kDropTag, kZeroOut, kNone };
inline constexpr EnumNames<DropMethod, 4> kDropMethodNames{
    "drop method", {"unk-tag", "drop-tag", "zero-out", "none"}};

struct DropOptions {
  DropMethod method = DropMethod::kUnkTag;
  double source_rate = 0.15;
  double target_rate = 0.2;
  double share = 1;  // Of the sources. The others keep all their tokens.
};

// Drops tokens of the sources and of the decoder's inputs (Equation 1). Labels,
// the start and end tokens, and the source's sorted `language_tags` are never
// touched.
void DropTokens(const DropOptions& options, const SpecialIds& source,
                const SpecialIds& target, Random& random, TrainingBatch& batch,
                absl::Span<const TokenId> language_tags = {});

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_DATA_TOKEN_DROP_H_
