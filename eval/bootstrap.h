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

// The percentile interval that leaves out the share `alpha` of `values`. Where
// that is less than one value at each end, the interval goes on widening past
// the extremes, as a normal distribution's would.
Interval CentralInterval(std::vector<double> values, double alpha);

// Test sets drawn with replacement from the source sentences. A sentence's
// variants stay together, and systems scored with one Bootstrap are paired.
class Bootstrap {
 public:
  Bootstrap(size_t sentences, uint64_t seed);

  // For each of the kResamples test sets, the mean BLEU of the variants of
  // `cell`. Of no use if `call` fails.
  std::vector<double> MeanBleu(absl::Span<const SentenceCounts> sentences,
                               const EvalOptions& options, size_t cell,
                               const CallContext& call = {}) const;

  // For each of the test sets, the mean of its sentences' `values`.
  std::vector<double> Means(absl::Span<const double> values) const;

 private:
  std::vector<std::vector<uint8_t>> times_drawn_;  // [resample][sentence]
};

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_BOOTSTRAP_H_
