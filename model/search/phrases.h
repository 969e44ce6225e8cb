#ifndef TOKENDROP_MODEL_SEARCH_PHRASES_H_
#define TOKENDROP_MODEL_SEARCH_PHRASES_H_

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/token_id.h"

namespace tokendrop {

// Runs of pieces that a translation must hold, in any order. None is empty.
using Phrases = std::vector<std::vector<TokenId>>;
inline constexpr size_t kMaxPhrases = 32;
using PhraseSet = std::bitset<kMaxPhrases>;

// How much of some Phrases one hypothesis has written.
class PhraseProgress {
 public:
  bool Complete(const Phrases& phrases) const {
    return met_ == (uint64_t{1} << phrases.size()) - 1;
  }

  bool IsMet(size_t phrase) const { return (met_ >> phrase & 1) != 0; }

  // Of finished phrases, and of the one under way.
  int pieces() const { return met_pieces_ + written_; }

  // The piece that continues the phrase under way, or else starts the first
  // that is missing. Negative if none is. A phrase that `waits` is not
  // continued.
  TokenId Wanted(const Phrases& phrases, const PhraseSet& waits) const;

  // Those of `in_order` that follow a missing one of them.
  PhraseSet Waiting(const PhraseSet& in_order) const;

  PhraseProgress After(TokenId id, const Phrases& phrases) const;

  // Whether the last piece finished a phrase.
  bool JustMet() const { return just_met_; }

  // As if that phrase had not been written.
  PhraseProgress WithoutLast(const Phrases& phrases) const;

 private:
  uint64_t met_ = 0;
  int met_pieces_ = 0;
  size_t current_ = 0;  // The phrase that is under way, or was just met.
  int written_ = 0;
  bool just_met_ = false;
};

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_SEARCH_PHRASES_H_
