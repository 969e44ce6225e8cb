#include "eval/report.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "eval/metrics/score_warnings.h"

namespace tokendrop {
namespace {

using Sentences = std::vector<SentenceCounts>;

// Summed as differences from the first, so that equal values give exactly that
// value.
double Mean(const std::vector<double>& values) {
  double sum = 0;
  for (const double value : values) sum += value - values[0];
  return values[0] + sum / static_cast<double>(values.size());
}

double StandardDeviation(const std::vector<double>& values) {
  if (values.size() < 2) return 0;
  const double mean = Mean(values);
  double sum = 0;
  for (const double value : values) sum += (value - mean) * (value - mean);
  return std::sqrt(sum / static_cast<double>(values.size() - 1));
}

double HarmonicMean(double a, double b) {
  return a + b == 0 ? 0 : 2 * a * b / (a + b);
}

// The counts of one noisy test set.
struct VariantSums {
  BleuCounts bleu;
  ChrfCounts chrf;
  BleuCounts against_clean;
  BleuCounts clean_against;
};

CellScores ScoreCell(const Sentences& sentences, const Setup& setup,
                     size_t cell) {
  const EvalOptions& options = setup.options;
  std::vector<VariantSums> sums(options.variants);
  double units = 0;
  double changed = 0;
  for (const SentenceCounts& sentence : sentences) {
    units += static_cast<double>(sentence.units) * options.variants;
    changed += static_cast<double>(sentence.changed_units[cell]);
    const uint32_t* choice = &sentence.choices[cell * options.variants];
    for (VariantSums& sum : sums) {
      const OutputCounts& output = sentence.outputs[*choice++];
      sum.bleu += output.ToBleu();
      sum.chrf += output.ToChrf();
      sum.against_clean += output.AgainstClean(sentence.outputs[0]);
      sum.clean_against += output.CleanAgainst(sentence.outputs[0]);
    }
  }
  std::vector<double> bleu;
  std::vector<double> chrf;
  std::vector<double> consistency;
  for (const VariantSums& sum : sums) {
    bleu.push_back(Bleu(sum.bleu, options.bleu));
    chrf.push_back(Chrf(sum.chrf));
    consistency.push_back(HarmonicMean(Bleu(sum.against_clean, options.bleu),
                                       Bleu(sum.clean_against, options.bleu)));
  }
  CellScores scores{.cell = options.Cells()[cell],
                    .replaced_fraction = units == 0 ? 0 : changed / units,
                    .consistency = Mean(consistency)};
  if (setup.references == 0) return scores;
  scores.bleu = Mean(bleu);
  scores.bleu_stddev = StandardDeviation(bleu);
  scores.chrf = Mean(chrf);
  if (const double clean = Bleu(CleanCounts(sentences), options.bleu);
      clean > 0) {
    scores.robust = Mean(bleu) / clean;
  }
  return scores;
}

// Counts of version 1 cannot tell, as they have no hashes.
int64_t CountDistinct(const Sentences& sentences) {
  absl::flat_hash_set<uint64_t> sources;
  int64_t unknown = 0;
  for (const SentenceCounts& sentence : sentences) {
    if (sentence.source_hash == 0)
      ++unknown;
    else
      sources.insert(sentence.source_hash);
  }
  return unknown + std::ssize(sources);
}

// An outside system's hash covers only how it is called, so it may have changed
// since a report was saved.
bool AreOneSystem(const SystemCounts& a, const SystemCounts& b) {
  return a.LooksLike(b) &&
         (a.settings.is_ours || (!a.from_report && !b.from_report));
}

// Sets the `difference` of each system's `cell` from all systems' `scores`.
void AddDifferences(Report& report, size_t cell, const Bootstrap& bootstrap,
                    const std::vector<Resampled>& scores, double worst,
                    std::optional<Difference> CellScores::* difference) {
  const Resampled& baseline = scores[report.baseline];
  for (size_t i = 0; i < scores.size(); ++i) {
    if (i == report.baseline) continue;
    SystemReport& system = report.systems[i];
    // A system does not differ from itself on any line, seen or not.
    const bool is_itself =
        AreOneSystem(system, report.systems[report.baseline]) &&
        scores[i].scores == baseline.scores;
    system.results[cell].*difference =
        is_itself ? Difference()
                  : bootstrap.Compare(scores[i], baseline, worst);
  }
}

void AddBleuIntervals(Report& report, size_t cell, const Bootstrap& bootstrap,
                      const CallContext& call) {
  std::vector<Resampled> all;
  for (SystemReport& system : report.systems) {
    CellScores& scores = system.results[cell];
    all.push_back(
        {*scores.bleu, bootstrap.MeanBleu(system.counts.sentences,
                                          report.setup.options, cell, call)});
    scores.bleu_interval = CentralInterval(all.back().scores);
  }
  AddDifferences(report, cell, bootstrap, all, /*worst=*/0,
                 &CellScores::difference);
}

double Average(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) /
         static_cast<double>(values.size());
}

// `bootstrap` may be null, here and below.
void AddErrors(SystemReport& system, const EvalOptions& options, size_t cell,
               const Bootstrap* bootstrap) {
  if (!HasFaults(system.counts.sentences)) return;
  const ErrorShares shares =
      ErrorsInCell(system.counts.sentences, options, cell, system.examples);
  if (options.fragile_sentences == 0) system.examples.clear();
  // Collapsed outputs are found by their hashes, and only some have their
  // texts.
  for (FaultExample& example : system.examples) {
    for (const FaultExample& kept : system.counts.faulty) {
      if (kept.index == example.index && kept.column == example.column)
        example.exchange = kept.exchange;
    }
  }
  auto& errors = system.results[cell].errors.emplace();
  for (size_t kind = 0; kind < kErrorKinds; ++kind) {
    errors[kind].mean = Average(shares[kind]);
    if (bootstrap != nullptr)
      errors[kind].interval = bootstrap->ShareInterval(shares[kind]);
  }
}

void AddMetric(Report& report, size_t cell, const Bootstrap* bootstrap) {
  const size_t variants = report.setup.options.variants;
  std::vector<Resampled> all;
  // A metric has no known floor, so its lowest score stands for one.
  double worst = std::numeric_limits<double>::infinity();
  for (SystemReport& system : report.systems) {
    std::vector<double> values;
    for (const SentenceCounts& sentence : system.counts.sentences) {
      std::vector<double> scores(variants);
      for (size_t v = 0; v < variants; ++v)
        scores[v] = sentence.metric[sentence.choices[cell * variants + v]];
      values.push_back(Mean(scores));
    }
    Estimate& metric = system.results[cell].metric.emplace();
    metric.mean = Average(values);
    if (bootstrap == nullptr) continue;
    all.push_back({metric.mean, bootstrap->Means(values)});
    metric.interval = CentralInterval(all.back().scores);
    worst = std::min(worst, std::ranges::min(values));
  }
  if (bootstrap != nullptr) {
    AddDifferences(report, cell, *bootstrap, all, worst,
                   &CellScores::metric_difference);
  }
}

// The counts decide which they are. A run or its shards brought the texts.
void RankRegressed(Report& report) {
  const SystemReport& baseline = report.systems[report.baseline];
  for (SystemReport& system : report.systems) {
    const std::vector<RegressedSentence> quoted =
        std::exchange(system.regressed, {});
    if (&system == &baseline || report.setup.references == 0) continue;
    system.regressed =
        FindRegressed(system.counts, baseline.counts, report.setup.options);
    for (RegressedSentence& sentence : system.regressed) {
      const auto same =
          std::ranges::find(quoted, sentence.index, &FragileSentence::index);
      if (same != quoted.end() && same->column == sentence.column)
        sentence = *same;
    }
  }
}

std::optional<std::string> CollapseWarning(const SystemReport& system) {
  double most = 0;
  for (const CellScores& scores : system.results) {
    if (scores.errors)
      most = std::max(
          most, (*scores.errors)[static_cast<size_t>(Fault::kCollapsed)].mean);
  }
  if (most < kCollapsedShare) return std::nullopt;
  return absl::StrFormat(
      "up to %.0f%% of its outputs have collapsed: they are the same for many "
      "different sources, which raises CONSIS",
      100 * most);
}

}  // namespace

std::string FlagOf(std::string_view gate) {
  return "--" + absl::StrReplaceAll(gate, {{"_", "-"}});
}

BleuCounts CleanCounts(const Sentences& sentences) {
  BleuCounts counts;
  for (const SentenceCounts& sentence : sentences) {
    counts += sentence.outputs[0].ToBleu();
  }
  return counts;
}

Report MakeReport(Evaluation evaluation, bool intervals,
                  const CallContext& call) {
  Report report{.setup = std::move(evaluation.setup),
                .sentences = std::ssize(evaluation.systems[0].counts.sentences),
                .baseline = evaluation.baseline,
                .gates = evaluation.gates};
  report.distinct_sentences = report.sentences;
  for (SystemCounts& counted : evaluation.systems) {
    SystemReport& system =
        report.systems.emplace_back(SystemReport{std::move(counted)});
    // Saved counts may quote more sentences than the options allow.
    system.counts.Add({}, report.setup.options.fragile_sentences);
    Sentences& sentences = system.counts.sentences;
    std::ranges::sort(sentences, {}, &SentenceCounts::index);
    report.distinct_sentences =
        std::min(report.distinct_sentences, CountDistinct(sentences));
    for (size_t cell = 0; cell < report.setup.options.Cells().size(); ++cell) {
      if (!call.Check().ok()) return report;
      system.results.push_back(ScoreCell(sentences, report.setup, cell));
    }
    system.examples = system.counts.faulty;
    std::erase_if(system.examples, [](const FaultExample& example) {
      return example.kind == Fault::kCollapsed;
    });
  }
  RankRegressed(report);
  const EvalOptions& options = report.setup.options;
  const auto bootstrap =
      intervals ? std::make_unique<const Bootstrap>(
                      report.sentences, report.distinct_sentences, options.seed)
                : nullptr;
  for (size_t cell = 0; cell < options.Cells().size() && call.Check().ok();
       ++cell) {
    if (intervals && report.setup.references > 0)
      AddBleuIntervals(report, cell, *bootstrap, call);
    for (SystemReport& system : report.systems)
      AddErrors(system, options, cell, bootstrap.get());
    if (!report.setup.metric.empty()) AddMetric(report, cell, bootstrap.get());
  }
  for (const SystemReport& system : report.systems) {
    const Counts& counts = system.counts;
    for (const auto& warning :
         {NoFourGramWarning(CleanCounts(counts.sentences)),
          SpellingWarning(counts.in_clean_outputs, counts.in_references),
          CollapseWarning(system)}) {
      if (warning)
        report.warnings.push_back(absl::StrCat(system.name, ": ", *warning));
    }
  }
  return report;
}

}  // namespace tokendrop
