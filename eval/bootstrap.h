#ifndef TOKENDROP_EVAL_BOOTSTRAP_H_
#define TOKENDROP_EVAL_BOOTSTRAP_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "api/translator.h"
#include "eval/counts.h"
#include "eval/eval_options.h"

namespace tokendrop {

inline constexpr int kResamples = 1000;

struct Interval {
  double low = 0;
  double high = 0;
};

// The central 95% of `values`. Both ends are NaN if any value is not finite.
Interval CentralInterval(std::vector<double> values);

// A system's score less the baseline's, paired by sentence.
struct Difference {
  double bleu = 0;

  // 95%. Tables show it, and gates judge by it.
  Interval interval;

  // The part of `interval` that comes from resampling alone. It shrinks with
  // the root of the number of sentences, and the rest with that number itself.
  Interval resampled;
};

// A score on the test set, and on each of a Bootstrap's resamples.
struct Resampled {
  double score = 0;
  std::vector<double> scores;
};

// Test sets drawn with replacement from the source sentences. A sentence's
// variants stay together, and systems scored with one Bootstrap are paired.
//
// Resampling shows only what the test set holds. A system that wrecks one line
// in 30 wrecks none of 50 in one test set out of five, and every resample then
// finds no loss. So the intervals of shares and differences allow for a line
// that was not seen. It joins each resample with a random weight, and is as bad
// as can be for the bound in question. With no error in n lines, that gives
// Clopper and Pearson's bound, which is about 3.7 / n.
class Bootstrap {
 public:
  // Only the `distinct` sentences are evidence; a repeated one adds none.
  Bootstrap(size_t sentences, size_t distinct, uint64_t seed);

  // For each of the kResamples test sets, the mean BLEU of the variants of
  // `cell`. Of no use if `call` fails.
  std::vector<double> MeanBleu(absl::Span<const SentenceCounts> sentences,
                               const EvalOptions& options, size_t cell,
                               const CallContext& call = {}) const;

  // For each of the test sets, the mean of its sentences' `values`.
  std::vector<double> Means(absl::Span<const double> values) const;

  // For the mean of `shares`, each of which lies between 0 and 1.
  Interval ShareInterval(absl::Span<const double> shares) const;

  // On the unseen line, one of the two scores `worst`, and the other as usual.
  Difference Compare(const Resampled& system, const Resampled& baseline,
                     double worst) const;

 private:
  std::vector<std::vector<uint8_t>> times_drawn_;  // [resample][sentence]
  std::vector<double> unseen_;  // The unseen line's share of each resample.
  double stretch_;              // Widens an interval for repeated sentences.
};

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_BOOTSTRAP_H_
