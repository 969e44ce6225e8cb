#ifndef TOKENDROP_EVAL_METRICS_NGRAMS_H_
#define TOKENDROP_EVAL_METRICS_NGRAMS_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"

namespace tokendrop {

// How often each run of n symbols occurs. A symbol is a character for chrF and
// a word's number for BLEU.
using NgramCounts = absl::flat_hash_map<std::u32string, int>;

inline NgramCounts CountNgrams(std::u32string_view symbols, size_t n) {
  NgramCounts counts;
  for (size_t i = 0; i + n <= symbols.size(); ++i) {
    ++counts[std::u32string(symbols.substr(i, n))];
  }
  return counts;
}

inline int64_t NgramTotal(size_t length, size_t n) {
  return length < n ? 0 : static_cast<int64_t>(length - n + 1);
}

// How many n-grams of `symbols` are in `reference`, each counted at most as
// often as it is there.
inline int64_t ClippedMatches(std::u32string_view symbols, size_t n,
                              const NgramCounts& reference) {
  absl::flat_hash_map<const int*, int> used;
  int64_t matches = 0;
  std::u32string ngram;
  for (size_t i = 0; i + n <= symbols.size(); ++i) {
    ngram.assign(symbols.substr(i, n));
    const auto found = reference.find(ngram);
    if (found != reference.end() && used[&found->second]++ < found->second) {
      ++matches;
    }
  }
  return matches;
}

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_METRICS_NGRAMS_H_
