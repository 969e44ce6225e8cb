#ifndef TOKENDROP_EVAL_RUN_RECHECK_H_
#define TOKENDROP_EVAL_RUN_RECHECK_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "eval/run/chunk_store.h"

// An outside system's hash covers how it is called, and not what answers. So
// unless its user names its version, what a state folder holds may be stale.
// A run then asks a sample again, and starts anew if one answer differs. A
// sample can miss a small change, so a run with gates uses nothing stored.
namespace tokendrop {

struct StoredAnswer {
  std::string input;
  uint64_t output_hash =
      0;  // 0 in counts of version 1, which nothing confirms.
};

// Up to 50 of the answers that a run on `chunks` would take from `store` or
// from the system's journal, drawn from all over its sentences and cells.
std::vector<StoredAnswer> SampleStored(const System& system,
                                       const ChunkStore& store,
                                       const std::vector<Chunk>& chunks,
                                       const EvalOptions& options);

// Asks the system again, and counts the answers that differ.
absl::StatusOr<size_t> CountChanged(const System& system,
                                    const std::vector<StoredAnswer>& sample,
                                    const CallContext& call);

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_RUN_RECHECK_H_
