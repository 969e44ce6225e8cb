#include "eval/verdict/judge.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "eval/verdict/comparison.h"
#include "eval/verdict/misfit.h"

namespace tokendrop {
namespace {

using Gate = std::optional<double> Gates::*;

Judgement Undecided(std::string reason) {
  return {.reason = std::move(reason)};
}

// About how many sentences would put the whole interval on one side of `limit`,
// four times out of five, if the difference is truly as measured. 0 if no test
// set of a sensible size would.
int64_t SentencesToTell(const Difference& difference, double limit,
                        int64_t sentences) {
  constexpr double kForFourInFive = (1.96 + 0.84) / 1.96;
  constexpr double kMostSentences = 1e6;
  const double room = std::abs(difference.bleu - limit);
  const auto end = difference.bleu > limit ? &Interval::low : &Interval::high;
  const double spread =
      kForFourInFive * std::abs(difference.resampled.*end - difference.bleu);
  const double unseen =
      std::abs(difference.interval.*end - difference.resampled.*end);
  // With k times the sentences, spread / sqrt(k) + unseen / k = room.
  const double root =
      (spread + std::sqrt(spread * spread + 4 * unseen * room)) / (2 * room);
  const double needed =
      std::max(root * root, 1.2) * static_cast<double>(sentences);
  if (std::isnan(root) || needed > kMostSentences) return 0;
  const double step =
      std::max(1.0, std::pow(10, std::floor(std::log10(needed)) - 1));
  return static_cast<int64_t>(std::ceil(needed / step) * step);
}

double CollapsedShare(const CellScores& scores) {
  return scores.errors
             ? (*scores.errors)[static_cast<size_t>(Fault::kCollapsed)].mean
             : 0;
}

// One cell of a system that is judged.
class CellJudge {
 public:
  CellJudge(const Gates& gates, const Report& report,
            const std::optional<Misfit>& misfit, const SystemReport& system,
            size_t cell)
      : gates_(&gates),
        report_(&report),
        misfit_(&misfit),
        scores_(&system.results[cell]),
        baselines_(&report.systems[report.baseline].results[cell]) {}

  // Empty if the gate is not for this cell.
  std::optional<Judgement> Apply(Gate gate) const {
    const bool is_about_noise = gate == &Gates::min_gain ||
                                gate == &Gates::min_robust ||
                                gate == &Gates::min_consistency;
    if (is_about_noise && scores_->cell.rate == 0) return std::nullopt;
    if (is_about_noise && scores_->replaced_fraction == 0 &&
        scores_->consistency > 100 - 1e-9) {
      return Undecided(
          "the noise changed no word, so this shows nothing about noise");
    }
    const double limit = *(gates_->*gate);
    if (gate == &Gates::max_errors) return UnlessBaselineBroken(Errors(limit));
    if (gate == &Gates::min_consistency)
      return UnlessBaselineBroken(Consistency(limit));
    const bool is_floor =
        gate == &Gates::min_bleu || gate == &Gates::min_robust;
    Judgement found = gate == &Gates::min_bleu
                          ? Floor("BLEU", scores_->bleu, 2, limit)
                      : gate == &Gates::min_robust ? Robustness(limit)
                                                   : Comparison(gate, limit);
    if (gate == &Gates::max_regression || gate == &Gates::max_metric_regression)
      found = UnlessMoreErrors(std::move(found));
    // A low score with no sign of another cause may well be the system's own.
    if (!*misfit_ || (is_floor && found.result == GateResult::kFail &&
                      !(*misfit_)->has_cause))
      return found;
    return Undecided((*misfit_)->reason);
  }

 private:
  const std::string& baseline() const {
    return report_->systems[report_->baseline].name;
  }

  static Judgement Floor(const char* name, std::optional<double> score,
                         int digits, double limit) {
    if (!score) return Undecided(absl::StrCat("there is no ", name));
    const bool is_met = *score >= limit;
    return {.result = is_met ? GateResult::kPass : GateResult::kFail,
            .reason = absl::StrFormat("%s %.*f is %s %g", name, digits, *score,
                                      is_met ? "at least" : "below", limit)};
  }

  // A system that is worse everywhere has less to lose, and so can win ROBUST
  // and CONSIS. Unless another gate says how much loss is allowed, none is.
  Judgement UnlessWorse(Judgement found) const {
    const std::optional<Difference>& gap = scores_->difference;
    if (found.result == GateResult::kPass && !gates_->max_regression && gap &&
        gap->interval.high < 0) {
      found.result = GateResult::kFail;
      absl::StrAppend(&found.reason, ", but it translates worse than ",
                      baseline(), ": BLEU differs by ", Figures(*gap, 2));
    }
    return found;
  }

  // A score is a mean, in which gains elsewhere hide outputs that are blank or
  // untranslated. Unless another gate says how many errors are allowed, no more
  // are than the baseline makes.
  Judgement UnlessMoreErrors(Judgement found) const {
    if (found.result == GateResult::kFail || gates_->max_errors ||
        !scores_->errors || !baselines_->errors)
      return found;
    const Estimate& own = scores_->errors->back();
    const Estimate& usual = baselines_->errors->back();
    if (!own.interval || !usual.interval ||
        own.interval->low <= usual.interval->high)
      return found;
    return {.result = GateResult::kFail,
            .reason = absl::StrFormat(
                "%.1f%% of its outputs have a plain error, such as being blank "
                "or untranslated, which is measurably more than the %.1f%% of "
                "%s",
                100 * own.mean, 100 * usual.mean, baseline())};
  }

  // No gate judges the baseline, so a broken system that is named first by
  // mistake would ship. This is for the gates that have no BLEU to show it.
  Judgement UnlessBaselineBroken(Judgement found) const {
    constexpr double kMostCollapsed = 0.5;
    const double collapsed = CollapsedShare(*baselines_);
    if (found.result != GateResult::kPass || scores_ == baselines_ ||
        collapsed <= kMostCollapsed)
      return found;
    return Undecided(absl::StrFormat(
        "%.0f%% of the outputs of the baseline, %s, are the same for many "
        "sources. It is broken, or the wrong system is the baseline",
        100 * collapsed, baseline()));
  }

  Judgement Robustness(double limit) const {
    if (!scores_->robust)
      return {.result = GateResult::kFail, .reason = "clean BLEU is 0"};
    return UnlessWorse(Floor("ROBUST", scores_->robust, 3, limit));
  }

  Judgement Consistency(double limit) const {
    const Judgement found = Floor("CONSIS", scores_->consistency, 2, limit);
    const double collapsed = CollapsedShare(*scores_);
    if (found.result == GateResult::kFail || collapsed < kCollapsedShare)
      return UnlessWorse(found);
    return Undecided(absl::StrFormat(
        "%s, but %.0f%% of the outputs are the same for many sources",
        found.reason, 100 * collapsed));
  }

  Judgement Errors(double limit) const {
    if (!scores_->errors)
      return Undecided(
          "its counts were saved without errors; measure it again");
    const double share = scores_->errors->back().mean;
    const bool is_met = share <= limit;
    return {
        .result = is_met ? GateResult::kPass : GateResult::kFail,
        .reason = absl::StrFormat("a share of %.4f has errors, which is %s %g",
                                  share, is_met ? "at most" : "above", limit)};
  }

  Judgement Comparison(Gate gate, double limit) const {
    const bool is_metric = gate == &Gates::max_metric_regression;
    const bool is_gain = gate == &Gates::min_gain;
    const auto& gap =
        is_metric ? scores_->metric_difference : scores_->difference;
    if (!gap || std::isnan(gap->interval.low + gap->interval.high))
      return Undecided("the difference from the baseline has no interval");
    const double least = is_gain ? limit : -limit;
    const auto [low, high] = gap->interval;
    const std::string figures = absl::StrFormat(
        "%s differs by %s from %s", is_metric ? "the metric" : "BLEU",
        Figures(*gap, is_metric ? 4 : 2), baseline());
    const std::string what = absl::StrFormat("a %s of more than %g",
                                             is_gain ? "gain" : "loss", limit);
    // Only a system beside itself lies just on a limit: it neither wins nor
    // loses.
    const bool is_met = low > least || (!is_gain && low == 0 && high == 0);
    if (is_met || high <= least) {
      return {.result = is_met ? GateResult::kPass : GateResult::kFail,
              .reason = absl::StrCat(
                  figures, ", which ",
                  is_met == is_gain ? "shows " : "rules out ", what)};
    }
    const int64_t needed =
        SentencesToTell(*gap, least, report_->distinct_sentences);
    return {.reason = absl::StrCat(
                figures, ", which neither shows nor rules out ", what, "; ",
                needed > 0
                    ? absl::StrCat("about ", needed, " sentences would tell")
                    : "it is too near that limit for more sentences to tell"),
            .sentences_needed = needed};
  }

  const Gates* gates_;
  const Report* report_;
  const std::optional<Misfit>* misfit_;
  const CellScores* scores_;
  const CellScores* baselines_;  // In the same cell.
};

std::vector<Judgement> ApplyAll(const Gates& gates, const Report& report,
                                const std::optional<Misfit>& misfit,
                                const SystemReport& system) {
  std::vector<Judgement> all;
  for (const size_t cell : report.setup.options.DistinctCells()) {
    const CellJudge judge(gates, report, misfit, system, cell);
    Gates::ForEachField([&](Gate gate, const Field& field) {
      auto found = gates.*gate ? judge.Apply(gate) : std::nullopt;
      if (!found) return;
      found->gate = field.name;
      found->system = system.name;
      found->cell = system.results[cell].cell;
      all.push_back(*std::move(found));
    });
  }
  return all;
}

// An old system may well miss a new limit, and so may a new one that was named
// first. Only the user knows which this is.
std::optional<std::string> BaselineNote(const Gates& gates,
                                        const Report& report,
                                        const std::optional<Misfit>& misfit) {
  const SystemReport& baseline = report.systems[report.baseline];
  if (report.systems.size() < 2 || baseline.from_report) return std::nullopt;
  Gates limits = gates;
  limits.max_regression = limits.min_gain = limits.max_metric_regression =
      std::nullopt;
  for (const Judgement& one : ApplyAll(limits, report, misfit, baseline)) {
    if (one.result != GateResult::kFail) continue;
    return absl::StrFormat(
        "This verdict is not for %s, which is the baseline. It would fail on "
        "%s: %s.",
        baseline.name, TextName(one.cell), one.reason);
  }
  return std::nullopt;
}

// Who has `result` in some gate, and on how many of all the checks.
std::string Tally(const std::vector<Judgement>& all, GateResult result) {
  std::vector<std::string> names;
  for (const Judgement& one : all) {
    if (one.result == result && (names.empty() || names.back() != one.system))
      names.push_back(one.system);
  }
  const auto count = std::ranges::count(all, result, &Judgement::result);
  return absl::StrCat("For ", absl::StrJoin(names, " and "), ", ", count,
                      " of ", all.size(),
                      all.size() == 1 ? " check" : " checks");
}

std::string Why(const Verdict& verdict, const Report& report,
                const std::optional<Misfit>& misfit) {
  if (verdict.gates.empty()) return "The gates had nothing to judge.";
  const std::string tally = Tally(verdict.gates, verdict.result);
  if (verdict.result == GateResult::kPass) return tally + " passed.";
  if (verdict.result == GateResult::kFail) return tally + " failed.";
  int64_t needed = 0;
  bool more_would_tell = true;
  for (const Judgement& one : verdict.gates) {
    if (one.result == GateResult::kPass) continue;
    if (misfit && one.reason == misfit->reason) return one.reason + ".";
    needed = std::max(needed, one.sentences_needed);
    more_would_tell = more_would_tell && one.sentences_needed > 0;
  }
  return absl::StrCat(
      tally, " could not be decided.",
      more_would_tell ? absl::StrFormat(" About %d sentences would tell, where "
                                        "this test set has %d.",
                                        needed, report.distinct_sentences)
                      : "");
}

}  // namespace

Verdict Judge(const Gates& gates, const Report& report) {
  const bool has_baseline = report.systems.size() > 1;
  const std::optional<Misfit> misfit = FindMisfit(report);
  Verdict verdict{.notes = NotesOn(report)};
  if (has_baseline) verdict.baseline = report.systems[report.baseline].name;
  for (size_t i = 0; i < report.systems.size(); ++i) {
    if (has_baseline && i == report.baseline) continue;
    std::ranges::move(ApplyAll(gates, report, misfit, report.systems[i]),
                      std::back_inserter(verdict.gates));
  }
  if (!verdict.gates.empty())
    verdict.result =
        std::ranges::max(verdict.gates, {}, &Judgement::result).result;
  if (verdict.result == GateResult::kPass) {
    if (auto note = BaselineNote(gates, report, misfit))
      verdict.notes.push_back(*std::move(note));
  }
  verdict.reason = Why(verdict, report, misfit);
  return verdict;
}

Report MakeJudgedReport(Evaluation evaluation, bool intervals,
                        const CallContext& call) {
  const bool is_gated = !evaluation.gates.empty();
  Report report =
      MakeReport(std::move(evaluation), intervals || is_gated, call);
  if (!call.Check().ok()) return report;
  if (const auto misfit = FindMisfit(report); misfit && misfit->has_cause)
    report.warnings.push_back(misfit->reason);
  if (is_gated) report.verdict = Judge(report.gates, report);
  return report;
}

}  // namespace tokendrop
