#include "train/harden/adapter_verdict.h"

#include <utility>

#include "absl/strings/str_format.h"
#include "eval/render/report_text.h"
#include "eval/verdict/judge.h"
#include "eval/verdict/misfit.h"
#include "train/harden/held_out.h"

namespace tokendrop {
namespace {

// A model's scores on the held-out lines.
struct CleanAndNoisy {
  explicit CleanAndNoisy(const SystemReport& system)
      : clean(system.results.front()), noisy(system.results.back()) {}

  CellScores clean;
  CellScores noisy;
};

absl::StatusOr<Report> CompareOnHeldOut(const Engine& plain,
                                        const Engine& hardened,
                                        const Direction& direction,
                                        const ParallelText& text) {
  EvalPlan plan{.options = {.noises = {NoiseKind{"social"}},
                            .rates = {0, 1},
                            .variants = 3,
                            .fragile_sentences = 0,
                            .translate = {.search = {.beam = 1}}}};
  plan.options.lists =
      std::make_shared<WordLists>(WordLists().For(direction.source));
  for (size_t i = 0; i < text.sources.size(); ++i) {
    plan.examples.push_back(
        {.source = text.sources[i], .references = {text.targets[i]}});
  }
  for (const Engine* engine : {&plain, &hardened}) {
    TD_ASSIGN_OR_RETURN(const ModelHandle model, engine->Find("", direction));
    TD_ASSIGN_OR_RETURN(System system, model.AsSystem(direction, {}));
    system.info.name = engine == &plain ? "plain" : "hardened";
    plan.systems.push_back(std::move(system));
  }
  return Evaluate(std::move(plan));
}

AdapterVerdict AgainstReferences(Report report, double max_regression) {
  const CleanAndNoisy after(report.systems.back());
  const auto interval = [](const CellScores& scores) {
    return scores.difference.value_or(Difference()).interval;
  };
  // A loss that buys no gain is too much, however small.
  if (interval(after.clean).high < 0 && interval(after.noisy).low <= 0)
    max_regression = 0;
  report.gates = {.max_regression = max_regression, .min_gain = 0};
  const Verdict verdict = Judge(report.gates, report);
  report.verdict = verdict;
  return {verdict.result, VerdictText(report)};
}

Estimate AnyError(const CellScores& scores) {
  return scores.errors ? scores.errors->back() : Estimate();
}

bool LiesBelow(const std::optional<Interval>& lower,
               const std::optional<Interval>& upper) {
  return lower && upper && lower->high < upper->low;
}

// BLEU is here the agreement with the plain model's translations of the clean
// lines. Any change of wording lowers it, so only a gross one counts.
std::string WhyBroken(const CleanAndNoisy& before, const CleanAndNoisy& after) {
  if (LiesBelow(after.clean.bleu_interval, before.noisy.bleu_interval) &&
      LiesBelow(after.noisy.bleu_interval, before.noisy.bleu_interval)) {
    return "The adapter changes the translations of clean text more than noise "
           "does.";
  }
  for (const auto cell : {&CleanAndNoisy::clean, &CleanAndNoisy::noisy}) {
    if (LiesBelow(AnyError(before.*cell).interval,
                  AnyError(after.*cell).interval))
      return "The adapter makes more plain errors, such as lost numbers.";
  }
  return "";
}

AdapterVerdict WithoutReferences(const Report& report) {
  const CleanAndNoisy before(report.systems.front());
  const CleanAndNoisy after(report.systems.back());
  Table table{.rows = {{"", "plain", "hardened"}}};
  const auto add = [&table](const char* name, double first, double second) {
    table.rows.push_back({name, absl::StrFormat("%.1f", first),
                          absl::StrFormat("%.1f", second)});
  };
  add("Steadiness under noise, out of 100", before.noisy.consistency,
      after.noisy.consistency);
  add("Noisy lines with a plain error, in %", 100 * AnyError(before.noisy).mean,
      100 * AnyError(after.noisy).mean);
  add("Clean lines with a plain error, in %", 100 * AnyError(before.clean).mean,
      100 * AnyError(after.clean).mean);

  // Resampling a handful of lines gives intervals that are far too narrow.
  constexpr int kLeastLines = 10;
  const bool has_enough = report.sentences >= kLeastLines;
  const std::string fault = has_enough ? WhyBroken(before, after) : "";
  const std::string opening =
      !has_enough ? "Verdict: cannot tell\n"
                    "  So few held-out lines cannot show damage. Give more "
                    "text, or a higher --held-out.\n"
      : fault.empty()
          ? "Verdict: cannot tell\n"
            "  The adapter shows no sign of damage, but only translations by "
            "people can show that it is better.\n"
            "  Give some hundreds to tokendrop eval, with --noise social "
            "--min-gain 0 --max-regression 2.\n"
          : absl::StrCat("Verdict: do not ship\n  ", fault, "\n");
  return {fault.empty() ? GateResult::kCannotTell : GateResult::kFail,
          absl::StrCat(opening, "\n", AlignColumns(table),
                       "Steadiness is the BLEU between a model's translations "
                       "of the noisy and of the clean lines.\n\n")};
}

}  // namespace

absl::StatusOr<AdapterVerdict> JudgeAdapter(const Engine& plain,
                                            const Engine& hardened,
                                            const Direction& direction,
                                            const HeldOutText& text,
                                            double max_regression) {
  TD_ASSIGN_OR_RETURN(Report report,
                      CompareOnHeldOut(plain, hardened, direction, text.lines));
  if (text.is_self_labelled) return WithoutReferences(report);
  const std::optional<Misfit> misfit = FindMisfit(report);
  if (misfit) {
    // Such references hide any damage, and training on them does the most.
    TD_ASSIGN_OR_RETURN(const ParallelText labelled,
                        Translated(text.lines.sources, plain, direction));
    TD_ASSIGN_OR_RETURN(const Report again,
                        CompareOnHeldOut(plain, hardened, direction, labelled));
    AdapterVerdict verdict = WithoutReferences(again);
    absl::StrAppend(&verdict.text, misfit->reason, ".\n");
    if (verdict.result == GateResult::kFail) return verdict;
  }
  return AgainstReferences(std::move(report), max_regression);
}

}  // namespace tokendrop
