#ifndef TOKENDROP_TRAIN_DATA_VOCABULARY_H_
#define TOKENDROP_TRAIN_DATA_VOCABULARY_H_

#include "absl/status/statusor.h"
#include "model/vocabulary/tokenizer.h"
#include "train/data/corpus.h"

namespace tokendrop {

struct VocabularyOptions {
  // Pieces in the joint vocabulary, or in the source's. Little text gives
  // fewer.
  int size = 4000;

  // Learns one vocabulary for each language.
  bool separate = false;

  // Pieces in a separate target vocabulary. 0 means `size`.
  int target_size = 0;

  // Spells a character that has no piece as its UTF-8 bytes. Those take 256 of
  // the pieces.
  bool byte_fallback = false;

  // A text with more is sampled, as SentencePiece holds all that it is given.
  size_t most_bytes = 100'000'000;
};

// Learns SentencePiece BPE models. SentencePiece breaks ties among very rare
// pairs at random, so a vocabulary too large for its text may differ between
// runs.
absl::StatusOr<Vocabularies> LearnVocabularies(
    const ParallelText& text, const VocabularyOptions& options);

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_DATA_VOCABULARY_H_
