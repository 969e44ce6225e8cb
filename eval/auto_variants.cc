#include "eval/auto_variants.h"

#include <algorithm>
#include <cmath>

#include "base/random.h"

namespace tokendrop {
namespace {

// A standard deviation, in BLEU. Such a move is just under 0.1 on average.
constexpr double kLargestMove = 0.115;
constexpr size_t kTrialSentences = 250;
constexpr int kTrialVariants = 4;
constexpr int kDraws = 400;

// The variance of a cell's BLEU over noisy copies of `sentences`. Each
// sentence's noise is independent of the others', so any choice of variants is
// such a copy.
double Variance(absl::Span<const SentenceCounts> sentences,
                const EvalOptions& options, size_t cell, bool has_references) {
  Random random = Random::For({options.seed, cell});
  double sum = 0;
  double squares = 0;
  for (int draw = 0; draw < kDraws; ++draw) {
    BleuCounts counts;
    for (const SentenceCounts& sentence : sentences) {
      const OutputCounts& output =
          sentence.outputs[sentence.choices[cell * kTrialVariants +
                                            random.Below(kTrialVariants)]];
      counts += has_references ? output.ToBleu()
                               : output.AgainstClean(sentence.outputs[0]);
    }
    const double bleu = Bleu(counts, options.bleu);
    sum += bleu;
    squares += bleu * bleu;
  }
  return (squares - sum * sum / kDraws) / (kDraws - 1) * kTrialVariants /
         (kTrialVariants - 1);
}

}  // namespace

Trial TrialFor(absl::Span<const Example> examples, const EvalOptions& options) {
  Trial trial{.options = options};
  if (options.variants <= kTrialVariants) return trial;
  trial.options.variants = kTrialVariants;
  const size_t size = std::min(kTrialSentences, examples.size());
  for (size_t i = 0; i < size; ++i)
    trial.examples.push_back(examples[i * examples.size() / size]);
  return trial;
}

absl::StatusOr<int> VariantsNeeded(absl::Span<const Example> examples,
                                   const EvalOptions& options,
                                   const Counter& count) {
  const auto [sample, trial] = TrialFor(examples, options);
  if (sample.empty()) return options.variants;
  TD_ASSIGN_OR_RETURN(Counts counts, count(sample, trial));
  std::ranges::sort(counts.sentences, {}, &SentenceCounts::index);
  double most = 0;
  for (size_t cell = 0; cell < trial.Cells().size(); ++cell)
    most = std::max(most, Variance(counts.sentences, trial, cell,
                                   !sample[0].references.empty()));
  const double variance = most * static_cast<double>(sample.size()) /
                          static_cast<double>(examples.size());
  if (variance <= 0) return 1;
  // The mean of n variants differs from that of all N by variance * (1/n -
  // 1/N).
  const double needed =
      1 / (kLargestMove * kLargestMove / variance + 1.0 / options.variants);
  return static_cast<int>(
      std::clamp<double>(std::ceil(needed), 1, options.variants));
}

}  // namespace tokendrop
