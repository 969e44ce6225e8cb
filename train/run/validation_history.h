#ifndef TOKENDROP_TRAIN_RUN_VALIDATION_HISTORY_H_
#define TOKENDROP_TRAIN_RUN_VALIDATION_HISTORY_H_

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "base/names.h"

namespace tokendrop {

struct Validation {
  int64_t step = 0;
  double perplexity = 0;
  double bleu = 0;
};

enum class Measure : uint8_t { kBleu, kPerplexity };
inline constexpr EnumNames<Measure, 2> kMeasureNames{"measure",
                                                     {"bleu", "perplexity"}};

// How many validations have followed the best; 0 if there is none. Perplexity
// decides between equal BLEU, which is 0 early on, and then the first wins.
inline int SinceBest(const std::vector<Validation>& history, Measure measure) {
  const auto merit = [measure](const Validation& validation) {
    return std::pair(measure == Measure::kBleu ? validation.bleu : 0,
                     -validation.perplexity);
  };
  if (history.empty()) return 0;
  return static_cast<int>(history.end() - 1 -
                          std::ranges::max_element(history, {}, merit));
}

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_RUN_VALIDATION_HISTORY_H_
