#include "eval/report.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "eval/metrics/score_warnings.h"

namespace tokendrop {
namespace {

constexpr double kAlpha = 0.05;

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

BleuCounts CleanCounts(const Sentences& sentences) {
  BleuCounts counts;
  for (const SentenceCounts& sentence : sentences) {
    counts += sentence.outputs[0].ToBleu();
  }
  return counts;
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

void AddIntervals(Report& report, const CallContext& call) {
  const EvalOptions& options = report.setup.options;
  const Bootstrap bootstrap(report.sentences, options.seed);
  const size_t cells = options.Cells().size();
  // Every kind of noise has the same cell at rate 0, which is one comparison.
  const size_t repeats =
      std::ranges::count(options.rates, 0.0) * (options.noises.size() - 1);
  const auto comparisons =
      static_cast<double>((cells - repeats) * (report.systems.size() - 1));
  for (size_t cell = 0; cell < cells && call.Check().ok(); ++cell) {
    std::vector<double> first;
    for (SystemReport& system : report.systems) {
      std::vector<double> means =
          bootstrap.MeanBleu(system.counts.sentences, options, cell, call);
      CellScores& scores = system.results[cell];
      scores.bleu_interval = CentralInterval(means, kAlpha);
      if (first.empty()) {
        first = std::move(means);
        continue;
      }
      std::ranges::transform(means, first, means.begin(), std::minus());
      scores.difference = {
          .bleu = scores.bleu.value_or(0) -
                  report.systems[0].results[cell].bleu.value_or(0),
          .interval = CentralInterval(means, kAlpha),
          .adjusted_interval = CentralInterval(means, kAlpha / comparisons)};
    }
  }
}

}  // namespace

Report MakeReport(Evaluation evaluation, bool intervals,
                  const CallContext& call) {
  Report report{.setup = std::move(evaluation.setup)};
  for (SystemCounts& counted : evaluation.systems) {
    SystemReport& system =
        report.systems.emplace_back(SystemReport{std::move(counted)});
    Sentences& sentences = system.counts.sentences;
    std::ranges::sort(sentences, {}, &SentenceCounts::index);
    report.sentences = std::ssize(sentences);
    for (size_t cell = 0; cell < report.setup.options.Cells().size(); ++cell) {
      if (!call.Check().ok()) return report;
      system.results.push_back(ScoreCell(sentences, report.setup, cell));
    }
    for (const auto& warning : {NoFourGramWarning(CleanCounts(sentences)),
                                SpellingWarning(system.counts.in_clean_outputs,
                                                system.counts.in_references)}) {
      if (warning) {
        report.warnings.push_back(absl::StrCat(system.name, ": ", *warning));
      }
    }
  }
  if (intervals && report.setup.references > 0) AddIntervals(report, call);
  return report;
}

}  // namespace tokendrop
