#ifndef TOKENDROP_EVAL_RUN_EVALUATE_H_
#define TOKENDROP_EVAL_RUN_EVALUATE_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "api/observer.h"
#include "eval/report.h"
#include "eval/run/system.h"

namespace tokendrop {

// A further score for each output, besides BLEU and chrF.
struct Metric {
  std::string name;  // Reports compare only under the same one.

  // Fills in SentenceCounts::metric from the texts in the counts.
  std::function<absl::Status(absl::Span<const Example>, Counts&,
                             const CallContext&)>
      score;
};

struct EvalPlan {
  // The whole test set. If all indices are 0, each example gets its position.
  std::vector<Example> examples;

  EvalOptions options;

  // The others are compared with the first.
  std::vector<System> systems;

  // Replaces BLEU's tokenizer with the one that the target's script needs.
  bool auto_tokenizer = true;

  // Takes only as many of the variants as the scores need.
  bool auto_variants = false;

  bool intervals = true;  // See MakeReport.
  Shard shard;
  Metric metric;  // None if its `score` is null.

  // The rest says how the work is done, and changes no score.

  // Sentences in a call; a kill loses the chunks under way. 0 chooses.
  int chunk_size = 0;

  // Chunks under way at once. 0 leaves it to the system.
  int parallel = 0;

  // Where finished chunks are kept, for a later run to find. May be empty.
  std::string state_folder;

  // Each may be null, is called on the caller's thread, and ends the run by an
  // error. For each system that is not saved, `on_chunk` gets the counts as
  // they come, and then `on_system` their sum. Only `on_chunk` gets the noisy
  // inputs and their outputs, and only with `keep_texts`.
  std::function<absl::Status(size_t system, const Counts&)> on_chunk;
  std::function<absl::Status(size_t system, const Counts&)> on_system;
  bool keep_texts = false;

  // For a caller with a budget of memory. It is told about how much the run is
  // going to hold, before each step. Chunks are then small, whatever
  // `chunk_size` says.
  std::function<absl::Status(int64_t bytes)> reserve;
};

// Measures how each system's translations suffer from noise, one system after
// another, and lets go of each when it is done. `observer` may be null.
//
// Errors:
//   InvalidArgument  the plan is wrong, or a system cannot take part in it.
//   Any other        from a system, a callback, the state folder or `call`.
absl::StatusOr<Report> Evaluate(EvalPlan plan, Observer* observer = nullptr,
                                const CallContext& call = {});

// What Evaluate would measure, after all the checks that it makes beforehand.
// The examples must have their indices already.
absl::StatusOr<Setup> SetupOf(const EvalPlan& plan);

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_RUN_EVALUATE_H_
