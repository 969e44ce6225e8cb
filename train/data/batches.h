#ifndef TOKENDROP_TRAIN_DATA_BATCHES_H_
#define TOKENDROP_TRAIN_DATA_BATCHES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "base/random.h"
#include "train/data/corpus.h"
#include "train/data/piece_splitter.h"
#include "train/data/text_noise.h"
#include "train/data/token_drop.h"

namespace tokendrop {

// Deals every pair into batches of about `batch_tokens` target tokens, with
// similar lengths together, in random order. Their number does not depend on
// `random`.
std::vector<std::vector<int>> Deal(const Corpus& corpus, int batch_tokens,
                                   Random random);

// More examples from the same pairs, with their text unchanged.
struct VarietyOptions {
  // The chance that a piece of either side is split in two.
  double split_rate = 0;

  // For so many steps at the start, half of the pairs have their sides swapped
  // (Ding et al. 2021). The vocabulary must be joint.
  int reversed_steps = 0;
};

struct BatchOptions {
  Vocabularies vocabularies;
  TokenId start_token = kZeroVector;
  DropOptions drop;
  int batch_tokens = 0;
  uint64_t seed = 0;
  PromptIds prompt;  // It is never dropped.
  TextNoiseOptions noise;
  VarietyOptions variety;
  std::string source_language;  // For repairs. Empty if unknown.
  int max_length = 0;        // Of a sentence that noise or splitting changed.
  bool for_teacher = false;  // Gives each batch a shortlist.
};

// The batches of a run, with their text noise and their tokens dropped. Each
// follows from the seed and its step alone, so a run can go on from any step,
// on any number of ranks.
class Batches {
 public:
  Batches(Corpus corpus, BatchOptions options);

  int64_t per_epoch() const { return std::ssize(dealt_); }

  // Steps count from 1.
  TrainingBatch At(int64_t step);
  uint64_t DropoutSeed(int64_t step) const;

 private:
  void DealEpoch(int64_t epoch);
  void AddPair(int pair, int64_t step, TrainingBatch& batch) const;

  Corpus corpus_;
  BatchOptions options_;
  TextNoise noise_;
  PieceSplitter source_splitter_;
  PieceSplitter target_splitter_;
  std::vector<TokenId> common_targets_;  // In every shortlist.
  int64_t epoch_ = 0;
  std::vector<std::vector<int>> dealt_;  // For `epoch_`.
};

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_DATA_BATCHES_H_
