#ifndef TOKENDROP_EVAL_SCORE_WARNINGS_H_
#define TOKENDROP_EVAL_SCORE_WARNINGS_H_

#include <optional>
#include <string>
#include <string_view>

#include "eval/bleu.h"

// Causes of a score that is lower than the translations deserve.
namespace tokendrop {

std::optional<std::string> NoFourGramWarning(const BleuCounts& counts);

// Romanian is written both with cedillas (ş, ţ) and with commas (ș, ț), which
// metrics take for different letters.
class RomanianSpelling {
 public:
  void Add(std::string_view text);

  // Set if the two sides mostly use different forms.
  static std::optional<std::string> Warning(const RomanianSpelling& outputs,
                                            const RomanianSpelling& references);

 private:
  int64_t cedillas_ = 0;
  int64_t commas_ = 0;
};

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_SCORE_WARNINGS_H_
