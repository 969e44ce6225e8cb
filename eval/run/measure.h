#ifndef TOKENDROP_EVAL_RUN_MEASURE_H_
#define TOKENDROP_EVAL_RUN_MEASURE_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "eval/run/chunk_store.h"
#include "eval/run/evaluate.h"
#include "eval/run/quotes.h"

namespace tokendrop {

// Runs the systems of a plan, a chunk at a time. For one thread.
class Measurer {
 public:
  // All must outlive this. `observer` may be null.
  Measurer(const EvalPlan& plan, const Setup& setup, Observer* observer,
           const CallContext& call)
      : plan_(&plan),
        setup_(&setup),
        observer_(observer != nullptr ? observer : &nobody_),
        call_(&call),
        quotes_(plan.systems.size()) {}

  // The most that VariantsFor and Measure would send to `system`.
  absl::StatusOr<Workload> WorkloadOf(const System& system) const;

  // Call it for every system before any is measured. An outside system may cost
  // money, so the observer hears what it will get.
  absl::Status Prepare(const System& system) const;

  // VariantsNeeded on the whole test set, so that all shards agree.
  absl::StatusOr<int> VariantsFor(const System& system) const;

  // `index` is the system's place in the plan. The sentences come in order.
  absl::StatusOr<SystemCounts> Measure(size_t index, System& system);

  // Gives the system at `index` its regressed sentences, with their texts. It
  // and the baseline must have been measured, and still be in the plan.
  void AddRegressed(size_t index, Evaluation& evaluation);

 private:
  bool NeedsTexts() const { return plan_->keep_texts || plan_->metric.score; }

  bool ListsRegressed() const {
    return plan_->systems.size() > 1 && setup_->references > 0 &&
           setup_->options.fragile_sentences > 0;
  }

  // Whether the state folder may hold what another version of `system` wrote.
  bool MayBeStale(const System& system) const {
    return system.is_outside && system.version.empty() &&
           !plan_->state_folder.empty();
  }

  bool IgnoresStored(const System& system) const {
    return MayBeStale(system) && !plan_->gates.empty();
  }

  ChunkStore StoreOf(const System& system) const {
    return {plan_->state_folder, system, system.Settings(), *setup_,
            NeedsTexts()};
  }

  absl::Status Announce(const System& system) const;

  // Erases what is stored of `system` if a sample shows that it has changed.
  absl::Status Recheck(const System& system,
                       const std::vector<Chunk>& chunks) const;

  // The sentences of the shard. A state folder holds just these chunks.
  absl::StatusOr<std::vector<Chunk>> Divide(const System& system) const;

  // Sends each chunk that is not stored, and sums the counts of all.
  absl::StatusOr<Counts> CountAll(size_t index, const System& system,
                                  const std::vector<Chunk>& chunks);

  // Scores `counts` by the metric, shows them, and adds them without their
  // texts.
  absl::Status Absorb(size_t index, Counts counts, Counts& all);

  // Asks for what the run holds so far, and `more`.
  absl::Status Reserve(int64_t more) const;

  const EvalPlan* plan_;
  const Setup* setup_;
  Observer nobody_;
  Observer* observer_;
  const CallContext* call_;
  std::vector<Quotes> quotes_;  // For each system.
  int64_t held_ = 0;            // About the bytes of all counts so far.
};

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_RUN_MEASURE_H_
