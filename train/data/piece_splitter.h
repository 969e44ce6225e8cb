#ifndef TOKENDROP_TRAIN_DATA_PIECE_SPLITTER_H_
#define TOKENDROP_TRAIN_DATA_PIECE_SPLITTER_H_

#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "base/random.h"
#include "model/vocabulary/tokenizer.h"

namespace tokendrop {

// Samples other segmentations of the same text, in the spirit of BPE-dropout
// (Provilkov et al. 2020). SentencePiece's own sampling has no seed for each
// call, so a run that used it could not resume bit for bit.
class PieceSplitter {
 public:
  // `rate` is the chance that a piece is split in two, and so is each half.
  PieceSplitter(const Tokenizer& vocabulary, double rate);

  // Returns `ids` as they are if there would be more than `max_length`.
  std::vector<TokenId> Apply(absl::Span<const TokenId> ids, int max_length,
                             Random& random) const;

 private:
  void Append(TokenId id, Random& random, std::vector<TokenId>& ids) const;

  double rate_;
  // For each piece, the pairs of pieces that spell it. Empty at rate 0.
  std::vector<std::vector<std::pair<TokenId, TokenId>>> halves_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_DATA_PIECE_SPLITTER_H_
