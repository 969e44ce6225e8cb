#ifndef TOKENDROP_EVAL_GATES_H_
#define TOKENDROP_EVAL_GATES_H_

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "eval/report.h"

namespace tokendrop {

// Thresholds for every cell of every system but the first, or of the only one.
struct Gates {
  std::optional<double> min_bleu;
  std::optional<double> min_robust;

  // Fails when a loss of more BLEU than this, against the first system, is
  // shown: when even the upper bound of the difference lies below its negative.
  std::optional<double> max_regression;
  std::optional<double> max_metric_regression;  // The same, for Setup::metric.

  // These need no references.
  std::optional<double> min_consistency;
  std::optional<double> max_errors;  // The share of outputs with any fault.
};

// Checks, before a run, that the gates can be judged on it.
absl::Status Validate(const Gates& gates, const Setup& setup, size_t systems);

// Each line names the system, the figures and, if asked, the cell.
struct Verdict {
  std::vector<std::string> failures;
  std::vector<std::string> warnings;
};

Verdict Judge(const Gates& gates, const Report& report, bool name_cells = true);

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_GATES_H_
