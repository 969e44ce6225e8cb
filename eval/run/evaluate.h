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

  std::vector<System> systems;

  // The name of the system that the others are compared with. Empty means the
  // first that is saved, or else the first.
  std::string baseline;

  Gates gates;  // With any, the report has a verdict.

  // Replaces BLEU's tokenizer with the one that the target's script needs.
  bool auto_tokenizer = true;

  // Takes only as many of the variants as the scores need.
  bool auto_variants = false;

  bool intervals = true;  // See MakeJudgedReport.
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
// another, and judges them by the gates. A gate that is not met is no error, so
// read Report::verdict. `observer` may be null.
//
// Errors:
//   InvalidArgument  the plan is wrong, or a system cannot take part in it.
//   Any other        from a system, a callback, the state folder or `call`.
absl::StatusOr<Report> Evaluate(EvalPlan plan, Observer* observer = nullptr,
                                const CallContext& call = {});

// What is sent to a system.
struct Workload {
  int64_t lines = 0;
  int64_t characters = 0;
  bool is_upper_bound = false;

  // "120 lines, with 6100 characters".
  std::string Describe() const;
};

// Makes all the checks that Evaluate makes beforehand, and sends nothing. The
// result has an entry for each system, which is empty for a saved one.
absl::StatusOr<std::vector<Workload>> Forecast(EvalPlan plan);

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_RUN_EVALUATE_H_
