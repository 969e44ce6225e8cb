#include "eval/render/opening.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "eval/verdict/comparison.h"
#include "eval/verdict/misfit.h"

namespace tokendrop {
namespace {

constexpr std::array kCheckWords = {"pass", "cannot tell", "fail"};

std::string Demands(const Gates& gates) {
  std::vector<std::string> demands;
  const auto add = [&demands](std::optional<double> limit, const char* before,
                              const char* after) {
    if (limit) demands.push_back(absl::StrCat(before, *limit, after));
  };
  add(gates.max_regression, "lose at most ", " BLEU on any text");
  add(gates.min_gain, "gain more than ", " BLEU on all noisy text");
  add(gates.max_metric_regression, "lose at most ", " of the other metric");
  add(gates.min_bleu, "score at least ", " BLEU");
  add(gates.min_robust, "have a ROBUST of at least ", "");
  add(gates.min_consistency, "have a CONSIS of at least ", "");
  add(gates.max_errors, "have errors in a share of at most ",
      " of its outputs");
  return absl::StrCat("To ship, a system must ",
                      absl::StrJoin(demands, ", and "), ".");
}

// The checks that did not pass, the failures first.
void AddUnmet(const Verdict& verdict, std::vector<std::string>& paragraphs) {
  constexpr size_t kMost = 6;
  std::vector<Judgement> unmet = verdict.gates;
  std::erase_if(unmet, [&verdict](const Judgement& one) {
    return one.result == GateResult::kPass ||
           verdict.reason.starts_with(one.reason);
  });
  std::ranges::stable_sort(unmet, std::greater(), &Judgement::result);
  for (size_t i = 0; i < std::min(kMost, unmet.size()); ++i) {
    paragraphs.push_back(absl::StrCat(
        unmet[i].result == GateResult::kFail ? "Failed" : "Undecided", " for ",
        unmet[i].system, " on ", TextName(unmet[i].cell), ": ", unmet[i].reason,
        "."));
  }
  if (unmet.size() > kMost)
    paragraphs.push_back(
        absl::StrCat("Checks not listed here: ", unmet.size() - kMost, "."));
}

// The worst result of the gates on one cell, or nothing if none judges it.
std::string ResultAt(const Verdict& verdict, const std::string& system,
                     const Cell& cell) {
  int worst = -1;
  for (const Judgement& one : verdict.gates) {
    if (one.cell == cell && one.system == system)
      worst = std::max(worst, static_cast<int>(one.result));
  }
  return worst < 0 ? "" : kCheckWords[worst];
}

Table ComparisonTable(const Report& report) {
  const SystemReport& baseline = report.systems[report.baseline];
  Table table{.title = "BLEU against " + baseline.name,
              .text_columns = 2,
              .rows = {{"system", "text", "baseline's BLEU", "its BLEU",
                        "difference [95% interval]"}}};
  if (report.verdict) table.rows[0].emplace_back("gates");
  for (const SystemReport& system : report.systems) {
    for (const size_t cell : report.setup.options.DistinctCells()) {
      const CellScores& scores = system.results[cell];
      if (!scores.difference) continue;
      table.rows.push_back(
          {system.name, TextName(scores.cell),
           absl::StrFormat("%.2f", *baseline.results[cell].bleu),
           absl::StrFormat("%.2f", *scores.bleu),
           Figures(*scores.difference, 2)});
      if (report.verdict)
        table.rows.back().push_back(
            ResultAt(*report.verdict, system.name, scores.cell));
    }
  }
  return table;
}

}  // namespace

const char* InWords(GateResult result) {
  constexpr std::array kWords = {"ship", "cannot tell", "do not ship"};
  return kWords[static_cast<size_t>(result)];
}

Opening OpeningOf(const Report& report) {
  Opening opening{
      .paragraphs = report.verdict ? report.verdict->notes : NotesOn(report),
      .table = ComparisonTable(report)};
  std::vector<std::string>& paragraphs = opening.paragraphs;
  if (report.verdict) {
    opening.headline =
        absl::StrCat("Verdict: ", InWords(report.verdict->result));
    paragraphs.push_back(
        absl::StrCat(report.verdict->reason, " ", Demands(report.gates)));
    AddUnmet(*report.verdict, paragraphs);
  } else if (report.systems.size() > 1) {
    opening.headline = "Comparison, with no gate to give a verdict";
  } else {
    return opening;
  }
  // Scores that mean nothing are not worth comparing.
  if (const auto misfit = FindMisfit(report); !misfit) {
    std::ranges::move(Standings(report), std::back_inserter(paragraphs));
  } else if (!report.verdict ||
             !report.verdict->reason.starts_with(misfit->reason)) {
    paragraphs.push_back(misfit->reason + ".");
  }
  return opening;
}

}  // namespace tokendrop
