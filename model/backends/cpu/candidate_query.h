#ifndef TOKENDROP_MODEL_BACKENDS_CPU_CANDIDATE_QUERY_H_
#define TOKENDROP_MODEL_BACKENDS_CPU_CANDIDATE_QUERY_H_

#include <algorithm>
#include <cmath>
#include <functional>

#include "absl/types/span.h"
#include "model/backends/cpu/simd/simd.h"
#include "model/transformer/rows.h"

namespace tokendrop {

// The sum of `sum_of(part)` over `parts`.
template <typename Part, typename SumOf = std::identity>
simd::ExpSum Total(absl::Span<const Part> parts, SumOf sum_of = {}) {
  simd::ExpSum total{.most = kNever};
  for (const Part& part : parts)
    total.most = std::max(total.most, std::invoke(sum_of, part).most);
  for (const Part& part : parts) {
    const auto [most, sum] = std::invoke(sum_of, part);
    total.scaled_sum += sum * std::exp(std::max(most - total.most, -60.0F));
  }
  return total;
}

// What a step asks of the output layer, and where the answer goes. See
// StepDecoder::Step.
struct CandidateQuery {
  size_t count;  // For each row.
  const Sequences& banned;
  absl::Span<const TokenId> wanted;
  Candidate* candidates;

  TokenId WantedOf(size_t row) const {
    return wanted.empty() ? -1 : wanted[row];
  }

  absl::Span<Candidate> Of(size_t row) const {
    return {candidates + row * count, count};
  }

  // Turns the logits of a row's candidates into log probabilities, and puts the
  // wanted piece last. `sums` cover all outputs.
  void Finish(size_t row, absl::Span<const simd::ExpSum> sums,
              float wanted_logit) const {
    const auto [most, sum] = Total(sums);
    const float normalizer = most + std::log(sum);
    if (WantedOf(row) >= 0) Of(row).back() = {wanted[row], wanted_logit};
    for (Candidate& candidate : Of(row))
      candidate.log_probability -= normalizer;
  }
};

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_BACKENDS_CPU_CANDIDATE_QUERY_H_
