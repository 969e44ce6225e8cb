#ifndef TOKENDROP_EVAL_METRICS_SCORE_WARNINGS_H_
#define TOKENDROP_EVAL_METRICS_SCORE_WARNINGS_H_

#include <optional>
#include <string>
#include <string_view>

#include "eval/metrics/bleu.h"

// Causes of a score that is lower than the translations deserve.
namespace tokendrop {

std::optional<std::string> NoFourGramWarning(const BleuCounts& counts);

// Output that is still tokenized ends its sentences in " .".
struct TokenizedLines {
  int64_t lines = 0;
  int64_t tokenized = 0;

  void Add(std::string_view output);

  // Set from 100 such lines on, as in sacreBLEU, or if most lines are such.
  // multi-bleu.perl is meant for tokenized text, and gets no warning.
  std::optional<std::string> Warning(const BleuOptions& options) const;
};

// Romanian is written both with cedillas (ş, ţ) and with commas (ș, ț), which
// metrics take for different letters.
struct RomanianSpelling {
  uint64_t cedillas = 0;
  uint64_t commas = 0;

  void Add(std::string_view text);
  RomanianSpelling& operator+=(const RomanianSpelling& other);
  bool operator==(const RomanianSpelling&) const = default;
};

// Set if the two sides mostly use different forms.
std::optional<std::string> SpellingWarning(const RomanianSpelling& outputs,
                                           const RomanianSpelling& references);

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_METRICS_SCORE_WARNINGS_H_
