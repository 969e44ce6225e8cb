#ifndef TOKENDROP_EVAL_REPORT_H_
#define TOKENDROP_EVAL_REPORT_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "eval/bootstrap.h"
#include "eval/error_counts.h"
#include "eval/evaluation.h"

namespace tokendrop {

// The mean over all outputs of some number, with its 95% interval.
struct Estimate {
  double mean = 0;
  std::optional<Interval> interval;
};

// Each measure is the mean over the variants. Those that need references are
// empty without them.
struct CellScores {
  Cell cell;
  double replaced_fraction = 0;
  std::optional<double> bleu;
  std::optional<double> bleu_stddev;
  std::optional<Interval> bleu_interval;  // 95%
  std::optional<double> chrf;
  std::optional<double> robust;  // Empty too if clean BLEU is 0.
  double consistency = 0;
  std::optional<Difference> difference;  // Empty for the baseline.

  // The share of outputs with each of ErrorName's kinds. Empty for counts that
  // were saved without faults.
  std::optional<std::array<Estimate, kErrorKinds>> errors;

  // Of Setup::metric. The difference's `bleu` is in the metric's own unit.
  std::optional<Estimate> metric;
  std::optional<Difference> metric_difference;
};

struct SystemReport : SystemCounts {
  std::vector<CellScores> results;     // In the order of EvalOptions::Cells.
  std::vector<FaultExample> examples;  // Those of `counts`, and collapsed ones.
};

struct Report {
  Setup setup;
  int64_t sentences = 0;           // In this shard.
  int64_t distinct_sentences = 0;  // Those whose sources differ.
  std::vector<SystemReport> systems;
  size_t baseline = 0;  // The system that the others are compared with.
  std::vector<std::string> warnings;
};

// The sum over the outputs of the clean sources.
BleuCounts CleanCounts(const std::vector<SentenceCounts>& sentences);

// Scores the counts. Without `intervals` there are no differences either. Gives
// up halfway if `call` fails, so check that afterwards.
Report MakeReport(Evaluation evaluation, bool intervals = true,
                  const CallContext& call = {});

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_REPORT_H_
