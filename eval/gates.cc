#include "eval/gates.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_format.h"

namespace tokendrop {
namespace {

struct Measure {
  const char* name;
  const char* flag;
  int digits;
};

void JudgeLoss(const Measure& measure, double allowed,
               const Difference& difference, const std::string& place,
               Verdict& verdict) {
  const Interval& bounds = difference.interval;
  const int digits = measure.digits;
  const std::string figures = absl::StrFormat(
      "%s: %s differs by %+.*f [%+.*f, %+.*f] from the first system's", place,
      measure.name, digits, difference.bleu, digits, bounds.low, digits,
      bounds.high);
  if (bounds.high < -allowed) {
    verdict.failures.push_back(absl::StrFormat("%s, a loss beyond %s %g",
                                               figures, measure.flag, allowed));
  } else if (bounds.low < -allowed) {
    verdict.warnings.push_back(
        absl::StrFormat("%s; that is too wide to show or rule out a loss of "
                        "%g, so use more sentences",
                        figures, allowed));
  }
}

void JudgeCell(const Gates& gates, const std::string& place,
               const CellScores& scores, Verdict& verdict) {
  const double bleu = scores.bleu.value_or(0);
  if (gates.min_bleu && bleu < *gates.min_bleu) {
    verdict.failures.push_back(absl::StrFormat(
        "%s: BLEU %.2f is below --min-bleu %g", place, bleu, *gates.min_bleu));
  }
  if (gates.min_robust && !scores.robust) {
    verdict.failures.push_back(
        place + ": clean BLEU is 0, so --min-robust cannot be met");
  } else if (gates.min_robust && *scores.robust < *gates.min_robust) {
    verdict.failures.push_back(
        absl::StrFormat("%s: ROBUST %.3f is below --min-robust %g", place,
                        *scores.robust, *gates.min_robust));
  }
  if (gates.min_consistency && scores.consistency < *gates.min_consistency) {
    verdict.failures.push_back(
        absl::StrFormat("%s: CONSIS %.2f is below --min-consistency %g", place,
                        scores.consistency, *gates.min_consistency));
  }
  if (gates.max_errors && !scores.errors) {
    verdict.failures.push_back(place +
                               ": its counts were saved without errors, so "
                               "--max-errors cannot be met; measure it again");
  } else if (gates.max_errors &&
             scores.errors->back().mean > *gates.max_errors) {
    verdict.failures.push_back(absl::StrFormat(
        "%s: a share of %.4f has errors, which is above --max-errors %g", place,
        scores.errors->back().mean, *gates.max_errors));
  }
  if (gates.max_regression && scores.difference) {
    JudgeLoss({"BLEU", "--max-regression", 2}, *gates.max_regression,
              *scores.difference, place, verdict);
  }
  if (gates.max_metric_regression && scores.metric_difference) {
    JudgeLoss({"the metric", "--max-metric-regression", 4},
              *gates.max_metric_regression, *scores.metric_difference, place,
              verdict);
  }
}

absl::Status CheckRanges(const Gates& gates) {
  absl::Status status;
  const auto check = [&status](const char* flag, std::optional<double> value,
                               double most) {
    status.Update(CheckRange(flag, value.value_or(0), 0.0, most));
  };
  check("--min-bleu", gates.min_bleu, 100);
  check("--min-robust", gates.min_robust, 2);
  check("--max-regression", gates.max_regression, 100);
  check("--max-metric-regression", gates.max_metric_regression, 1e9);
  check("--min-consistency", gates.min_consistency, 100);
  check("--max-errors", gates.max_errors, 1);
  return status;
}

}  // namespace

absl::Status Validate(const Gates& gates, const Setup& setup, size_t systems) {
  const bool judges_bleu =
      gates.min_bleu || gates.min_robust || gates.max_regression;
  if (!judges_bleu && !gates.max_metric_regression && !gates.min_consistency &&
      !gates.max_errors)
    return absl::OkStatus();
  TD_RETURN_IF_ERROR(CheckRanges(gates));
  if (judges_bleu && setup.references == 0) {
    return Invalid(
        "these gates need references; --min-consistency and --max-errors need "
        "none");
  }
  if ((gates.min_robust || gates.min_consistency) &&
      std::ranges::max(setup.options.Cells(), {}, &Cell::rate).rate == 0) {
    return Invalid(gates.min_robust ? "--min-robust" : "--min-consistency",
                   " needs a rate above 0");
  }
  if (gates.max_metric_regression && setup.metric.empty())
    return Invalid("--max-metric-regression needs a --metric-command");
  if ((gates.max_regression || gates.max_metric_regression) && systems < 2) {
    return Invalid(
        gates.max_regression ? "--max-regression" : "--max-metric-regression",
        " needs two systems: the old, then the new");
  }
  if (setup.shard.count > 1) {
    return Invalid("gates judge the whole test set; give them to merge");
  }
  return absl::OkStatus();
}

Verdict Judge(const Gates& gates, const Report& report, bool name_cells) {
  Verdict verdict;
  for (size_t i = report.systems.size() > 1 ? 1 : 0; i < report.systems.size();
       ++i) {
    const SystemReport& system = report.systems[i];
    bool clean_is_judged = false;
    for (const CellScores& scores : system.results) {
      // Every kind of noise has the same cell at rate 0.
      if (scores.cell.rate == 0 && std::exchange(clean_is_judged, true))
        continue;
      std::string place = system.name;
      if (name_cells) {
        absl::StrAppend(&place, " under ", scores.cell.noise.name, " at ",
                        FormatExactly(scores.cell.rate));
      }
      JudgeCell(gates, place, scores, verdict);
    }
  }
  return verdict;
}

}  // namespace tokendrop
