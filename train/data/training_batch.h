#ifndef TOKENDROP_TRAIN_DATA_TRAINING_BATCH_H_
#define TOKENDROP_TRAIN_DATA_TRAINING_BATCH_H_

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "model/transformer/rows.h"
#include "model/vocabulary/prompt.h"

namespace tokendrop {

// What no corruption of one side may do.
struct TokenRules {
  int leading = 0;              // So many tokens of each sentence are a prompt.
  std::vector<TokenId> kept;    // Sorted. They are never replaced.
  std::vector<TokenId> banned;  // They never replace another.
};

// Sentence pairs as the model is trained on them.
struct TrainingBatch {
  Sequences sources;            // Each with its end token.
  Sequences inputs;             // The start token, then the target.
  std::vector<TokenId> labels;  // The target, then its end token.

  // The rows of `sources` that were dropped, and what they held.
  std::vector<int32_t> dropped_rows;
  std::vector<TokenId> dropped_ids;

  // `sources` and `inputs` before any noise or drop. The rest is for training
  // alone, and empty in validation.
  Sequences clean_sources;
  Sequences clean_inputs;

  // For corruptions that the model takes part in. Each pair has a seed.
  std::vector<uint64_t> seeds;
  TokenRules source_rules;
  TokenRules target_rules;

  // For a teacher: the target pieces over which predictions are compared.
  std::vector<TokenId> shortlist;

  // Both sentences include their end token.
  void Add(absl::Span<const TokenId> source, absl::Span<const TokenId> target,
           TokenId start = kZeroVector);

  // Puts the prompt in front of every source and target. Call it after
  // DropTokens.
  void Prepend(const PromptIds& prompt);

  // The most tokens in a sentence of either side.
  int Longest() const;

  // Part `index` of `count`, which have about as many target tokens each. Some
  // are empty if the pairs are too few.
  TrainingBatch Part(int index, int count) const;
};

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_DATA_TRAINING_BATCH_H_
