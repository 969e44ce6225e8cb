#ifndef TOKENDROP_TRAIN_RUN_VALIDATION_H_
#define TOKENDROP_TRAIN_RUN_VALIDATION_H_

#include "absl/status/statusor.h"
#include "model/checkpoint/checkpoint.h"
#include "train/data/corpus.h"
#include "train/learner/learner.h"

namespace tokendrop {

// Per target piece, end tokens included. Always finite.
absl::StatusOr<double> Perplexity(Learner& learner, const Corpus& corpus,
                                  int batch_tokens, TokenId start_token,
                                  const PromptIds& prompt);

// Of greedy search, against the raw references.
absl::StatusOr<double> GreedyBleu(const Checkpoint& checkpoint,
                                  const ParallelText& text, Device device,
                                  int threads);

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_RUN_VALIDATION_H_
