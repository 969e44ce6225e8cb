#include "eval/run/evaluate.h"

#include <algorithm>
#include <utility>

#include "base/detect_language.h"
#include "base/os/files.h"
#include "base/unicode.h"
#include "eval/run/measure.h"
#include "eval/verdict/check_gates.h"
#include "eval/verdict/judge.h"

namespace tokendrop {
namespace {

std::string IcuVersionOf(const System& system) {
  if (system.saved) return system.saved->setup.icu_version;
  return system.icu_version.empty() ? IcuVersion() : system.icu_version;
}

absl::Status CheckFits(const System& system, const Setup& setup) {
  if (!system.translator && !system.count_elsewhere)
    return Invalid("it has no translator");
  if (setup.options.unit == NoiseUnit::kPiece && !system.pieces &&
      !system.count_elsewhere) {
    return Invalid(
        "`unit` piece needs a model's vocabulary, which an outside system does "
        "not show");
  }
  Setup own = setup;
  own.icu_version = IcuVersionOf(system);
  return CheckComparable(own, setup);
}

absl::Status CheckSavedFits(const Evaluation& report, Setup setup,
                            bool any_variants) {
  if (report.systems.size() != 1)
    return Invalid("its report must hold just one system");
  const Setup& saved = report.setup;
  if (any_variants) setup.options.variants = saved.options.variants;
  TD_RETURN_IF_ERROR(About("its report and this run cannot be compared",
                           CheckComparable(saved, setup)));
  if (!setup.metric.empty() && saved.metric != setup.metric)
    return Invalid("its report was not made with this `metric`");
  if (saved.shard == setup.shard || saved.shard.count == 1)
    return absl::OkStatus();
  return Invalid("its report is of another shard; merge the shards first");
}

absl::Status CheckShard(const Shard& shard,
                        absl::Span<const Example> examples) {
  if (shard.count > std::ssize(examples)) {
    return Invalid("`shard` asks for more shards than the ", examples.size(),
                   " sentences");
  }
  for (const Example& example : examples) {
    if (shard.count > 0 && shard.Holds(example.index)) return absl::OkStatus();
  }
  return Invalid("`shard` ", shard.index, "/", shard.count, " has no sentence");
}

// Takes the counts of a saved system on the shard of `setup`.
SystemCounts SavedCounts(System& system, const Setup& setup) {
  SystemCounts saved = std::move(system.saved->systems[0]);
  saved.name = system.info.name;
  saved.regressed.clear();
  saved.from_report = true;
  const auto elsewhere = [&](const auto& sentence) {
    return !setup.shard.Holds(sentence.index);
  };
  // When a whole report is cut into shards, the first carries its total.
  if (std::erase_if(saved.counts.sentences, elsewhere) > 0 &&
      setup.shard.index > 0)
    saved.counts.decoded = 0;
  std::erase_if(saved.counts.fragile, elsewhere);
  std::erase_if(saved.counts.faulty, elsewhere);
  return saved;
}

// A saved system decides. Otherwise it is the one that varies most.
absl::StatusOr<int> ChooseVariants(const EvalPlan& plan, Measurer& measurer,
                                   Observer* observer) {
  for (const System& system : plan.systems) {
    if (system.saved) return system.saved->setup.options.variants;
  }
  int most = 1;
  for (const System& system : plan.systems) {
    TD_ASSIGN_OR_RETURN(const int needed, measurer.VariantsFor(system));
    most = std::max(most, needed);
  }
  if (observer != nullptr)
    observer->OnNote(absl::StrCat("`variants` auto chose ", most));
  return most;
}

// `first` is the first system that is run, if any is.
std::string WrongLanguageOf(const EvalPlan& plan, const System& first) {
  std::string target = first.info.target_language;
  if (target.empty()) target = plan.options.translate.direction.target;
  if (target.empty() && first.saved) return first.saved->setup.wrong_language;
  for (size_t side = 0; side < plan.examples[0].references.size(); ++side) {
    std::vector<std::string> lines;
    // The detector reads only a sample.
    const size_t step = plan.examples.size() / 1000 + 1;
    for (size_t i = 0; i < plan.examples.size(); i += step)
      lines.push_back(plan.examples[i].references[side]);
    if (std::string other = OtherLanguageOf(lines, target); !other.empty())
      return other;
  }
  return "";
}

absl::StatusOr<size_t> ChooseBaseline(const EvalPlan& plan) {
  std::vector<std::string> names;
  for (const System& system : plan.systems) {
    if (plan.baseline.empty() && system.saved) return names.size();
    names.push_back(system.info.name);
  }
  if (plan.baseline.empty()) return 0;
  return FindBaseline(plan.baseline, names);
}

absl::StatusOr<Setup> SetupOf(const EvalPlan& plan) {
  if (plan.systems.empty()) return Invalid("there is no system to evaluate");
  for (const System& system : plan.systems) {
    if (system.direction.source != kAutoLanguage) continue;
    return Invalid(
        "an evaluation measures one direction of a model, so "
        "`source_language` cannot be auto");
  }
  TD_RETURN_IF_ERROR(CheckExamples(plan.examples));
  TD_RETURN_IF_ERROR(CheckShard(plan.shard, plan.examples));
  TD_RETURN_IF_ERROR(Validate(plan.options));
  TD_RETURN_IF_ERROR(CheckNoiseSources(
      plan.options, plan.examples[0].noisy_source.has_value()));
  // The first that is run, if any is.
  const System& first = *std::ranges::min_element(
      plan.systems, {},
      [](const System& system) { return system.saved.has_value(); });
  Setup setup = SetupFor(plan.examples, plan.options, IcuVersionOf(first));
  setup.shard = plan.shard;
  setup.wrong_language = WrongLanguageOf(plan, first);
  if (plan.metric.score) setup.metric = plan.metric.name;
  if (plan.auto_tokenizer) {
    setup.options.bleu.tokenizer =
        ChooseTokenizer(first.direction.target, plan.examples);
  }
  for (const System& system : plan.systems) {
    TD_RETURN_IF_ERROR(About(
        system.info.name,
        system.saved ? CheckSavedFits(*system.saved, setup, plan.auto_variants)
                     : CheckFits(system, setup)));
  }
  return setup;
}

// Fills in what the plan leaves open, and checks it. The result has no systems.
absl::StatusOr<Evaluation> BeginEvaluation(EvalPlan& plan) {
  const int64_t size = std::ssize(plan.examples);
  if (std::ranges::count(plan.examples, 0, &Example::index) == size) {
    for (int64_t i = 0; i < size; ++i) plan.examples[i].index = i;
  }
  for (size_t i = 0; i < plan.systems.size(); ++i) {
    std::string& name = plan.systems[i].info.name;
    if (name.empty()) name = absl::StrCat("system ", i + 1);
  }
  Evaluation evaluation{.gates = plan.gates};
  TD_ASSIGN_OR_RETURN(evaluation.setup, SetupOf(plan));
  TD_ASSIGN_OR_RETURN(evaluation.baseline, ChooseBaseline(plan));
  TD_RETURN_IF_ERROR(
      CheckGates(plan.gates, evaluation.setup, plan.systems.size()));
  return evaluation;
}

}  // namespace

std::string Workload::Describe() const {
  return absl::StrCat(is_upper_bound ? "at most " : "", lines, " lines, with ",
                      characters, " characters");
}

absl::StatusOr<std::vector<Workload>> Forecast(EvalPlan plan) {
  TD_ASSIGN_OR_RETURN(const Evaluation evaluation, BeginEvaluation(plan));
  const CallContext call;
  const Measurer measurer(plan, evaluation.setup, nullptr, call);
  std::vector<Workload> loads(plan.systems.size());
  for (size_t i = 0; i < loads.size(); ++i) {
    if (plan.systems[i].saved) continue;
    TD_ASSIGN_OR_RETURN(loads[i], measurer.WorkloadOf(plan.systems[i]));
  }
  return loads;
}

absl::StatusOr<Report> Evaluate(EvalPlan plan, Observer* observer,
                                const CallContext& call) {
  TD_ASSIGN_OR_RETURN(Evaluation evaluation, BeginEvaluation(plan));
  if (!plan.state_folder.empty())
    TD_RETURN_IF_ERROR(MakeFolder(plan.state_folder));
  Measurer measurer(plan, evaluation.setup, observer, call);
  for (const System& system : plan.systems)
    TD_RETURN_IF_ERROR(measurer.Prepare(system));
  if (std::exchange(plan.auto_variants, false)) {
    TD_ASSIGN_OR_RETURN(plan.options.variants,
                        ChooseVariants(plan, measurer, observer));
    TD_ASSIGN_OR_RETURN(evaluation.setup, SetupOf(plan));
  }
  // The baseline goes first, so that each other system can go once it is
  // compared with it.
  std::vector<size_t> order = {evaluation.baseline};
  for (size_t i = 0; i < plan.systems.size(); ++i) {
    if (i != evaluation.baseline) order.push_back(i);
  }
  evaluation.systems.resize(order.size());
  for (const size_t i : order) {
    System& system = plan.systems[i];
    TD_ASSIGN_OR_RETURN(evaluation.systems[i],
                        system.saved ? SavedCounts(system, evaluation.setup)
                                     : measurer.Measure(i, system));
    if (i == evaluation.baseline) continue;
    measurer.AddRegressed(i, evaluation);
    system = {};
  }
  Report report = MakeJudgedReport(std::move(evaluation), plan.intervals, call);
  TD_RETURN_IF_ERROR(call.Check());
  return report;
}

}  // namespace tokendrop
