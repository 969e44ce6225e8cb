#ifndef TOKENDROP_EVAL_GATES_H_
#define TOKENDROP_EVAL_GATES_H_

#include <optional>

#include "api/options.h"

namespace tokendrop {

// What a system must meet to be released. Gates judge every cell of every
// system but the baseline, or of the only one.
struct Gates {
  // These two are limits on the scores of this test set, as measured.
  std::optional<double> min_bleu;
  std::optional<double> min_robust;

  // These three compare with the baseline. Each passes only if the whole 95%
  // interval of the difference meets it.
  std::optional<double> max_regression;
  std::optional<double> min_gain;               // For the noisy cells.
  std::optional<double> max_metric_regression;  // For Setup::metric.

  // These two are limits as measured too, and need no references.
  std::optional<double> min_consistency;
  std::optional<double> max_errors;  // The share of outputs with any fault.

  // The flags, the fields on the wire and a report's keys follow from this.
  template <typename Visit>
  static void ForEachField(Visit visit) {
    visit(
        &Gates::max_regression,
        Field{"max_regression", "`max_regression`",
              "The most BLEU lost against the baseline, on any text", 0, 100});
    visit(&Gates::min_gain,
          Field{"min_gain", "`min_gain`",
                "The least BLEU won over the baseline, on all noisy text", 0,
                100});
    visit(&Gates::max_metric_regression,
          Field{"max_metric_regression", "`max_metric_regression`",
                "The most of the other metric lost against the baseline", 0,
                1e9});
    visit(&Gates::min_bleu, Field{"min_bleu", "`min_bleu`",
                                  "The least BLEU on any text", 0, 100});
    visit(&Gates::min_robust,
          Field{"min_robust", "`min_robust`",
                "The least ratio of noisy to clean BLEU", 0, 2});
    visit(&Gates::min_consistency,
          Field{"min_consistency", "`min_consistency`",
                "The least CONSIS on any noisy text", 0, 100});
    visit(
        &Gates::max_errors,
        Field{"max_errors", "`max_errors`",
              "The largest share of outputs with an error, from 0 to 1", 0, 1});
  }

  bool empty() const { return *this == Gates(); }
  bool operator==(const Gates&) const = default;
};

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_GATES_H_
