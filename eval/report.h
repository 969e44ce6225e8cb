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

// From best to worst. Only the first lets a release go ahead.
enum class GateResult : uint8_t { kPass, kCannotTell, kFail };
inline constexpr EnumNames<GateResult, 3> kGateResultNames{
    "result", {"pass", "cannot_tell", "fail"}};

// One gate, applied to one cell of one system.
struct Judgement {
  std::string gate;  // Its name in Gates, such as "max_regression".
  std::string system;
  Cell cell;
  GateResult result = GateResult::kCannotTell;
  std::string reason;

  // About how large a test set would decide it, or 0 if that is not the cure.
  int64_t sentences_needed = 0;
};

// "--max-regression" for "max_regression".
std::string FlagOf(std::string_view gate);

struct Verdict {
  GateResult result = GateResult::kCannotTell;  // The worst of `gates`.
  std::string baseline;                         // Empty with only one system.

  // What to know before trusting any comparison, such as settings that differ.
  std::vector<std::string> notes;

  std::string reason;
  std::vector<Judgement> gates;
};

struct Report {
  Setup setup;
  int64_t sentences = 0;           // In this shard.
  int64_t distinct_sentences = 0;  // Those whose sources differ.
  std::vector<SystemReport> systems;
  size_t baseline = 0;  // The system that the others are compared with.
  std::vector<std::string> warnings;
  Gates gates;
  std::optional<Verdict> verdict;  // Empty with no gate.
};

// The sum over the outputs of the clean sources.
BleuCounts CleanCounts(const std::vector<SentenceCounts>& sentences);

// Scores the counts, and judges nothing. Without `intervals` there are no
// differences either. Gives up halfway if `call` fails, so check that
// afterwards.
Report MakeReport(Evaluation evaluation, bool intervals = true,
                  const CallContext& call = {});

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_REPORT_H_
