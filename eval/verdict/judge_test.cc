#include "eval/verdict/judge.h"

#include <cmath>
#include <functional>
#include <memory>
#include <utility>

#include "absl/strings/str_replace.h"
#include "base/random.h"
#include "eval/run/evaluate.h"
#include "testing/support/expect.h"

namespace tokendrop {
namespace {

using ::testing::HasSubstr;
using enum GateResult;
using Rewrite = std::function<std::string(const std::string&)>;

class Rewriter final : public Translator {
 public:
  explicit Rewriter(Rewrite rewrite) : rewrite_(std::move(rewrite)) {}

  absl::StatusOr<std::vector<Translation>> Translate(
      absl::Span<const std::string> sources,
      const TranslateOptions& /*options*/,
      const CallContext& /*call*/) override {
    std::vector<Translation> outputs;
    for (const std::string& source : sources)
      outputs.push_back({rewrite_(source)});
    return outputs;
  }

 private:
  Rewrite rewrite_;
};

System Fake(const std::string& name, Rewrite rewrite) {
  return {.info = {.name = name, .hash = name},
          .translator = std::make_shared<Rewriter>(std::move(rewrite))};
}

std::string Copy(const std::string& text) { return text; }
std::string Nothing(const std::string& /*text*/) { return ""; }
std::string Apology(const std::string& /*text*/) {
  return "i am very sorry about that";
}

// Mends the typed text.
std::string Mend(const std::string& text) {
  return absl::StrReplaceAll(text, {{"x", "w"}});
}

// Loses nothing to noise, as it gets every line wrong in the same way.
std::string Dull(const std::string& text) {
  return Mend(text).substr(0, text.size() / 2);
}

// Lines of made-up words. Each is its own reference, and its typed form has
// two words wrong.
EvalPlan PlanFor(int lines, Rewrite baseline, Rewrite candidate, Gates gates) {
  EvalPlan plan{.options = {.noises = {kGivenNoise}},
                .systems = {Fake("old", std::move(baseline)),
                            Fake("new", std::move(candidate))},
                .gates = gates};
  Random random(1);
  for (int i = 0; i < lines; ++i) {
    std::string text;
    for (size_t left = 8 + random.Below(20); left > 0; --left)
      absl::StrAppend(&text, "w", random.Below(1000), left > 1 ? " " : "");
    std::string typed = text;
    typed[typed.find('w', 8)] = typed[typed.rfind('w')] = 'x';
    plan.examples.push_back({i, text, {text}, typed});
  }
  return plan;
}

Verdict VerdictOf(EvalPlan plan) {
  return Must(Evaluate(std::move(plan))).verdict.value();
}

TEST(JudgeTest, EachGateHasItsResults) {
  struct Case {
    std::string name;
    Rewrite baseline;
    Rewrite candidate;
    Gates gates;
    GateResult result;
    std::string reason;
  };
  const Case kCases[] = {
      {"a gain",
       Copy,
       Mend,
       {.min_gain = 1},
       kPass,
       "shows a gain of more than 1"},
      {"no gain", Copy, Copy, {.min_gain = 20}, kFail, "rules out a gain"},
      {"no loss",
       Copy,
       Copy,
       {.max_regression = 10},
       kPass,
       "rules out a loss"},
      {"too few lines",
       Copy,
       Copy,
       {.max_regression = 1},
       kCannotTell,
       "sentences would tell"},
      {"a loss under noise",
       Mend,
       Copy,
       {.max_regression = 1},
       kFail,
       "shows a loss"},
      {"empty outputs",
       Copy,
       Nothing,
       {.max_regression = 50},
       kFail,
       "shows a loss"},
      {"empty outputs fall by nothing",
       Copy,
       Nothing,
       {.min_robust = 0},
       kFail,
       "clean BLEU is 0"},
      {"a broken baseline",
       Nothing,
       Copy,
       {.max_regression = 1},
       kCannotTell,
       "The baseline, old,"},
      {"a broken baseline, and a limit on errors",
       Nothing,
       Copy,
       {.max_errors = 1},
       kCannotTell,
       "the wrong system is the baseline"},
      {"a broken baseline, and a limit on CONSIS",
       Apology,
       Mend,
       {.min_consistency = 90},
       kCannotTell,
       "the wrong system is the baseline"},
      {"both broken",
       Nothing,
       Apology,
       {.max_regression = 1},
       kCannotTell,
       "No system scores"},
      {"both below a floor",
       Nothing,
       Apology,
       {.min_bleu = 1},
       kFail,
       "is below 1"},
      {"the baseline is not judged",
       Dull,
       Copy,
       {.min_bleu = 60},
       kPass,
       "is at least 60"},
      {"worse, but falls less",
       Copy,
       Dull,
       {.min_robust = 0.9},
       kFail,
       "translates worse than old"},
      {"worse, but consistent",
       Copy,
       Dull,
       {.min_consistency = 90},
       kFail,
       "translates worse than old"},
      {"worse, as is allowed",
       Copy,
       Dull,
       {.min_robust = 0.9, .max_regression = 90},
       kPass,
       "ROBUST 1.000"},
      {"one output for all",
       Copy,
       Apology,
       {.min_consistency = 90},
       kCannotTell,
       "same for many sources"},
  };
  for (const Case& c : kCases) {
    SCOPED_TRACE(c.name);
    const Verdict verdict =
        VerdictOf(PlanFor(100, c.baseline, c.candidate, c.gates));
    EXPECT_EQ(verdict.result, c.result);
    EXPECT_EQ(verdict.gates.back().system, "new");
    EXPECT_THAT(verdict.gates.back().reason, HasSubstr(c.reason));
  }
}

TEST(JudgeTest, AGateGoesByTheIntervalInTheTable) {
  Report report = Must(Evaluate(PlanFor(40, Copy, Copy, {})));
  EXPECT_FALSE(report.verdict);
  const auto judge = [&report](Interval interval, double allowed) {
    for (CellScores& scores : report.systems[1].results)
      scores.difference = {-3.4, interval, interval};
    return Judge({.max_regression = allowed}, report);
  };
  EXPECT_EQ(judge({-6.8, -0.3}, 0.2).result, kFail);
  EXPECT_EQ(judge({-6.8, -0.3}, 6.8).result, kCannotTell);
  EXPECT_EQ(judge({-6.8, -0.3}, 6.9).result, kPass);
  EXPECT_EQ(judge({NAN, NAN}, 100).result, kCannotTell);
  // 40 lines times the square of 3.1 / 1.4, and twice that to be fairly sure.
  EXPECT_THAT(judge({-6.8, -0.3}, 2).reason,
              HasSubstr("About 410 sentences would tell"));
  EXPECT_THAT(judge({-6.8, -0.3}, 3.4).gates[0].reason, HasSubstr("too near"));
}

TEST(JudgeTest, AsManySentencesAsItAsksForDoTell) {
  const Gates gates{.max_regression = 2};
  const int64_t needed =
      VerdictOf(PlanFor(50, Copy, Copy, gates)).gates[0].sentences_needed;
  EXPECT_EQ(VerdictOf(PlanFor(needed * 1.1, Copy, Copy, gates)).result, kPass);
  EXPECT_EQ(VerdictOf(PlanFor(needed / 2, Copy, Copy, gates)).result,
            kCannotTell);
}

TEST(JudgeTest, RepeatingTheTestSetAddsNoEvidence) {
  EvalPlan plan = PlanFor(50, Copy, Copy, {.max_regression = 2});
  for (int i = 50; i < 600; ++i) {
    plan.examples.push_back(plan.examples[i % 50]);
    plan.examples.back().index = i;
  }
  const Verdict verdict = VerdictOf(plan);
  EXPECT_EQ(verdict.result, kCannotTell);
  EXPECT_THAT(verdict.notes.at(0), HasSubstr("Only 50 of the 600"));
}

TEST(JudgeTest, AGainDoesNotHideBlankOutputs) {
  // Outputs that differ from their inputs do not count as copies.
  const auto translate = [](const std::string& text) {
    return absl::StrReplaceAll(text, {{"w", "v"}});
  };
  const auto sloppy = [&](const std::string& text) {
    return absl::StrReplaceAll(translate(text), {{"v1", "u1"}});
  };
  const auto patchy = [&](const std::string& text) {
    return text.size() % 13 == 0 ? "" : translate(Mend(text));
  };
  EvalPlan plan =
      PlanFor(400, sloppy, patchy, {.max_regression = 2, .min_gain = 0});
  for (Example& example : plan.examples)
    example.references = {translate(example.source)};
  const Verdict verdict = VerdictOf(plan);
  EXPECT_EQ(verdict.result, kFail);
  EXPECT_THAT(verdict.gates.at(0).reason, HasSubstr("have a plain error"));
  plan.gates.max_errors = 0.2;
  EXPECT_EQ(VerdictOf(plan).result, kPass);
}

TEST(JudgeTest, ASystemEqualsItself) {
  EvalPlan plan = PlanFor(20, Copy, Copy, {.max_regression = 0});
  plan.systems[1].info.hash = "old";
  EXPECT_EQ(VerdictOf(plan).result, kPass);
  EXPECT_THAT(VerdictOf(plan).notes.at(0), HasSubstr("with itself"));
  plan.gates = {.min_gain = 0};
  EXPECT_EQ(VerdictOf(plan).result, kFail);
}

TEST(JudgeTest, LinesThatAreShiftedHalfwayNeverPass) {
  for (const bool is_typed : {false, true}) {
    EvalPlan plan = PlanFor(200, Copy, Copy, {.max_regression = 50});
    for (size_t i = 100; i + 2 < plan.examples.size(); ++i) {
      if (is_typed)
        plan.examples[i].noisy_source = plan.examples[i + 2].noisy_source;
      else
        plan.examples[i].references = plan.examples[i + 2].references;
    }
    const Verdict verdict = VerdictOf(plan);
    EXPECT_EQ(verdict.result, kCannotTell);
    EXPECT_THAT(verdict.reason, ::testing::ContainsRegex(
                                    "line 10[0-9] on.* shifted by 2 lines"));
    EXPECT_THAT(verdict.reason,
                HasSubstr(is_typed ? "typed text" : "references"));
  }
}

TEST(JudgeTest, LinesThatFitOnlyInPartNeverPass) {
  struct Case {
    std::string reason;
    std::function<void(Example&, const Example& other)> spoil;
  };
  const Case kCases[] = {
      {"references do not fit there",
       [](Example& one, const Example& other) {
         one.references = other.references;
       }},
      {"typed text does not fit there",
       [](Example& one, const Example& other) {
         one.noisy_source = other.noisy_source;
       }},
      {"150 of the 300 references are blank",
       [](Example& one, const Example&) { one.references = {""}; }},
      {"150 of the 300 typed lines",
       [](Example& one, const Example&) { one.noisy_source = ""; }},
  };
  for (const Case& c : kCases) {
    SCOPED_TRACE(c.reason);
    EvalPlan plan = PlanFor(300, Copy, Copy, {.max_regression = 50});
    const auto spoil_from = [&](size_t first) {
      for (size_t i = first; i < 300; ++i)
        c.spoil(plan.examples[i], plan.examples[299 - i]);
      return VerdictOf(plan);
    };
    EXPECT_EQ(spoil_from(295).result, kPass);
    const Verdict verdict = spoil_from(150);
    EXPECT_EQ(verdict.result, kCannotTell);
    EXPECT_THAT(verdict.reason, HasSubstr(c.reason));
  }
}

TEST(JudgeTest, AStretchOfLinesTooShortForBleuStillFits) {
  EvalPlan plan = PlanFor(300, Copy, Copy, {.max_regression = 50});
  for (int i = 0; i < 150; ++i) {
    const std::string text = absl::StrCat("w", i, " w");
    plan.examples[i] = {i, text, {text}, text};
  }
  EXPECT_EQ(VerdictOf(plan).result, kPass);
}

TEST(JudgeTest, SwappedTidyAndTypedTextNeverPass) {
  EvalPlan plan = PlanFor(100, Copy, Copy, {.max_regression = 50});
  for (Example& example : plan.examples)
    example.source =
        std::exchange(example.noisy_source, example.source).value();
  const Verdict verdict = VerdictOf(plan);
  EXPECT_EQ(verdict.result, kCannotTell);
  EXPECT_THAT(verdict.reason, HasSubstr("swapped"));
}

TEST(JudgeTest, NoiseThatChangesNothingShowsNothing) {
  EvalPlan plan = PlanFor(20, Copy, Copy, {.min_robust = 0.9});
  for (Example& example : plan.examples) example.noisy_source = example.source;
  EXPECT_EQ(VerdictOf(plan).result, kCannotTell);
}

TEST(JudgeTest, SystemsThatGotOtherNoiseAreNotCompared) {
  EvalPlan plan = PlanFor(20, Copy, Copy, {.max_regression = 90});
  plan.systems[1].handling.markup = Markup::kHtml;
  EXPECT_EQ(VerdictOf(plan).result, kPass);
  plan.options = {.noises = {kGivenNoise, kUnkNoise}, .variants = 1};
  EXPECT_THAT(VerdictOf(plan).reason, HasSubstr("differ in their markup"));
}

TEST(JudgeTest, AMetricThatGivesNoNumberNeverPasses) {
  EvalPlan plan = PlanFor(20, Copy, Copy, {.max_metric_regression = 1e9});
  plan.metric = {"broken", [](auto, Counts& counts, auto&) {
                   for (SentenceCounts& sentence : counts.sentences)
                     sentence.metric.assign(sentence.outputs.size(),
                                            sentence.index == 3 ? NAN : 1);
                   return absl::OkStatus();
                 }};
  EXPECT_EQ(VerdictOf(plan).result, kCannotTell);
}

TEST(JudgeTest, GatesGetIntervalsThoughNoneWereAskedFor) {
  EvalPlan plan = PlanFor(50, Mend, Copy, {.max_regression = 1});
  plan.intervals = false;
  EXPECT_EQ(VerdictOf(plan).result, kFail);
}

TEST(JudgeTest, TheBaselineIsChosenByItsName) {
  EvalPlan plan = PlanFor(50, Mend, Copy, {.min_gain = 0});
  plan.baseline = "new";
  const Report report = Must(Evaluate(plan));
  EXPECT_EQ(report.verdict->result, kPass);
  EXPECT_EQ(report.verdict->gates.at(0).system, "old");
  EXPECT_FALSE(report.systems[1].results[0].difference);
  plan.baseline = "newer";
  EXPECT_ERROR(Evaluate(plan), "choose from old, new");
  plan.baseline = plan.systems[1].info.name = "old";
  EXPECT_ERROR(Evaluate(plan), "leaves doubt");
  plan.systems.pop_back();
  EXPECT_ERROR(Evaluate(plan), "needs another system");
}

TEST(JudgeTest, APassSaysIfTheBaselineWouldFail) {
  EXPECT_THAT(VerdictOf(PlanFor(20, Dull, Mend, {.min_bleu = 60})).notes,
              ::testing::ElementsAre(HasSubstr("is not for old")));
  EXPECT_TRUE(
      VerdictOf(PlanFor(20, Dull, Mend, {.min_bleu = 6})).notes.empty());
}

TEST(JudgeTest, ASystemWithNoNameIsCalledByItsPlace) {
  EvalPlan plan = PlanFor(1, Copy, Copy, {});
  plan.systems[1] = {};
  EXPECT_ERROR(Evaluate(plan), "system 2: it has no translator");
}

}  // namespace
}  // namespace tokendrop
