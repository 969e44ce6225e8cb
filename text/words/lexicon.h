#ifndef TOKENDROP_TEXT_WORDS_LEXICON_H_
#define TOKENDROP_TEXT_WORDS_LEXICON_H_

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"

namespace tokendrop {

// What the handling of text must know of a model's vocabularies. Only the
// functions that take a single character are for one thread alone.
class Lexicon {
 public:
  // How unusual a word is to a vocabulary; infinite if it cannot spell it.
  using Rarity = std::function<double(std::string_view)>;

  Lexicon(Rarity in_source, Rarity in_target);

  double RarityOf(std::string_view word) const { return in_source_(word); }
  bool IsCommon(std::string_view word) const {
    return RarityOf(word) < kLeastRare;
  }
  bool Reads(std::string_view text) const;
  bool Writes(std::string_view text) const;
  bool Reads(char32_t c) const;

  // Whether `word` is common in translations, and more so than `other`.
  bool WritesRather(std::string_view word, std::string_view other) const {
    return in_target_(word) < std::min(kLeastRare, in_target_(other));
  }

  // A spelling of `c` that the model reads, such as "fi" for the ligature, or
  // a straight quote for a curly one. Empty if there is none.
  std::string Fold(char32_t c) const;

 private:
  static constexpr double kLeastRare = 2;  // A word of two pieces.

  Rarity in_source_;
  Rarity in_target_;
  mutable absl::flat_hash_map<char32_t, bool> reads_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_WORDS_LEXICON_H_
