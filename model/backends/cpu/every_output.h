#ifndef TOKENDROP_MODEL_BACKENDS_CPU_EVERY_OUTPUT_H_
#define TOKENDROP_MODEL_BACKENDS_CPU_EVERY_OUTPUT_H_

#include <array>

#include "model/backends/cpu/candidate_query.h"
#include "model/backends/cpu/pages.h"
#include "model/backends/cpu/simd/simd.h"
#include "model/backends/cpu/thread_team.h"

namespace tokendrop {

// Finds each row's likeliest next pieces by computing all logits. They are
// never all in memory: each run of them is summed and searched while it is in
// the cache. For one thread at a time.
class EveryOutput {
 public:
  // `whole` is the output layer's call, without its outputs.
  void Find(const simd::LinearCall& whole, const CandidateQuery& query);

 private:
  Pages exp_sums_;
  Pages best_;
  Pages wanted_logits_;
  std::array<Pages, ThreadTeam::kMostParts> logits_;  // For each part.
};

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_BACKENDS_CPU_EVERY_OUTPUT_H_
