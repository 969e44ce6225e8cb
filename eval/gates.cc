#include "eval/gates.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_format.h"

namespace tokendrop {
namespace {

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
  if (!gates.max_regression || !scores.difference) return;
  const double allowed = *gates.max_regression;
  const Interval& bounds = scores.difference->adjusted_interval;
  const std::string figures = absl::StrFormat(
      "%s: BLEU differs by %+.2f [%+.2f, %+.2f] from the first system's", place,
      scores.difference->bleu, bounds.low, bounds.high);
  if (bounds.high < -allowed) {
    verdict.failures.push_back(absl::StrFormat(
        "%s, a loss beyond --max-regression %g", figures, allowed));
  } else if (bounds.low < -allowed) {
    verdict.warnings.push_back(absl::StrFormat(
        "%s; that is too wide to show or rule out a loss of %g, so use more "
        "sentences",
        figures, allowed));
  }
}

}  // namespace

absl::Status Validate(const Gates& gates, const Setup& setup, size_t systems) {
  if (!gates.min_bleu && !gates.min_robust && !gates.max_regression) {
    return absl::OkStatus();
  }
  TD_RETURN_IF_ERROR(
      CheckRange("--min-bleu", gates.min_bleu.value_or(0), 0.0, 100.0));
  TD_RETURN_IF_ERROR(
      CheckRange("--min-robust", gates.min_robust.value_or(0), 0.0, 2.0));
  TD_RETURN_IF_ERROR(CheckRange("--max-regression",
                                gates.max_regression.value_or(0), 0.0, 100.0));
  if (setup.references == 0) return Invalid("gates need references");
  if (gates.min_robust && std::ranges::max(setup.options.rates) == 0) {
    return Invalid("--min-robust needs a rate above 0");
  }
  if (gates.max_regression && systems < 2) {
    return Invalid("--max-regression needs two systems: the old, then the new");
  }
  if (setup.shard.count > 1) {
    return Invalid("gates judge the whole test set; give them to merge");
  }
  return absl::OkStatus();
}

Verdict Judge(const Gates& gates, const Report& report) {
  Verdict verdict;
  for (size_t i = report.systems.size() > 1 ? 1 : 0; i < report.systems.size();
       ++i) {
    const SystemReport& system = report.systems[i];
    bool clean_is_judged = false;
    for (const CellScores& scores : system.results) {
      // Every kind of noise has the same cell at rate 0.
      if (scores.cell.rate == 0 && std::exchange(clean_is_judged, true))
        continue;
      JudgeCell(gates,
                absl::StrCat(system.name, " under ",
                             kNoiseKindNames.Name(scores.cell.noise), " at ",
                             FormatExactly(scores.cell.rate)),
                scores, verdict);
    }
  }
  return verdict;
}

}  // namespace tokendrop
