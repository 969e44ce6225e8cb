#ifndef TOKENDROP_TRAIN_CORPUS_H_
#define TOKENDROP_TRAIN_CORPUS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "core/random.h"
#include "model/rows.h"
#include "model/tokenizer.h"
#include "train/token_drop.h"

namespace tokendrop {

struct ParallelText {
  std::vector<std::string> sources;
  std::vector<std::string> targets;
};

// Sentence pairs as ids, each sentence with its end token.
class Corpus {
 public:
  // Skips a pair if a side is blank or has more than `max_length` pieces.
  Corpus(const ParallelText& text, const Vocabularies& vocabularies,
         int max_length);

  int size() const { return sources_.size(); }
  int skipped_blank() const { return skipped_blank_; }
  int skipped_long() const { return skipped_long_; }
  int longest_source() const { return longest_source_; }
  int64_t target_tokens() const { return std::ssize(targets_.ids); }

  // The same for every epoch.
  int BatchCount(int batch_tokens) const;

  // Deals every pair into batches of about `batch_tokens` target tokens, with
  // similar lengths together, in random order.
  std::vector<std::vector<int>> Deal(int batch_tokens, Random random) const;

  TrainingBatch Gather(absl::Span<const int> pairs) const;

 private:
  Sequences sources_;
  Sequences targets_;
  int skipped_blank_ = 0;
  int skipped_long_ = 0;
  int longest_source_ = 0;
};

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_CORPUS_H_
