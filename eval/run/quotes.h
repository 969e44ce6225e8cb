#ifndef TOKENDROP_EVAL_RUN_QUOTES_H_
#define TOKENDROP_EVAL_RUN_QUOTES_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "eval/run/system.h"

namespace tokendrop {

// One system's inputs and outputs for the first variant of each cell. Only a
// finished run knows which sentences regressed, and by then their texts are
// gone. So an outside system's are kept as they come, as it may charge for an
// answer or give another. Our own systems are asked for those few again.
class Quotes {
 public:
  // From the sentences that have texts.
  void Keep(const Counts& counts, const EvalOptions& options);

  absl::Status AskFor(const Chunk& examples, const System& system,
                      const EvalOptions& options, const CallContext& call);

  // Null if it is not known. Any cell at rate 0 gives the clean text.
  const Exchange* Find(int64_t sentence, const Cell& cell) const;

 private:
  absl::flat_hash_map<int64_t, std::vector<std::pair<Cell, Exchange>>> texts_;
};

// Fills in the texts of `sentence`, which is about `example`.
void Quote(const Example& example, const Cell& cell, const Quotes& own,
           const Quotes& baseline, RegressedSentence& sentence);

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_RUN_QUOTES_H_
