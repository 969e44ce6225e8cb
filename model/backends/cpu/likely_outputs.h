#ifndef TOKENDROP_MODEL_BACKENDS_CPU_LIKELY_OUTPUTS_H_
#define TOKENDROP_MODEL_BACKENDS_CPU_LIKELY_OUTPUTS_H_

#include <array>

#include "model/backends/cpu/candidate_query.h"
#include "model/backends/cpu/linear_input.h"
#include "model/backends/cpu/output_table.h"
#include "model/backends/cpu/pages.h"
#include "model/backends/cpu/thread_team.h"

namespace tokendrop {

// Finds each row's likeliest next pieces without computing most logits.
//
// Take a row that is about to write "Hund", with 32,000 pieces to choose from:
//
//   estimate  all 32,000, roughly    Hunde 9.9, Hund 8.0, Katze 7.1, ... der
//   -6.2 choose    some hundreds          Hunde, Hund, Katze, ... score those,
//   with care       Hund 10.2, Hunde 7.4, Katze 3.0, ...
//
// The softmax sums the scores of the chosen and the estimates of the rest. No
// list of words takes part, so a name or a rare word is found as any other. A
// piece that search asks for is always scored.
//
// A row's result depends on no other row, on no thread, and not on how many
// candidates are asked for. For one thread at a time.
class LikelyOutputs {
 public:
  void Find(const OutputTable& table, const simd::Rows& x,
            const CandidateQuery& query);

 private:
  class Pass;

  // What a part of the work keeps for itself.
  struct Workspace {
    Pages estimates;  // Of a run.
    Pages lists;      // For each row, as are the next two.
    Pages listed_estimates;
    Pages listed_ids;
    Pages logits;  // Of one row's list.
    Pages banned;
  };

  Pages balanced_;
  Pages noise_;
  Pages tables_;
  Pages steps_;
  LinearInput rounded_;
  Pages samples_;
  std::array<Workspace, ThreadTeam::kMostParts> spaces_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_BACKENDS_CPU_LIKELY_OUTPUTS_H_
