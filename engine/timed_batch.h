#ifndef TOKENDROP_ENGINE_TIMED_BATCH_H_
#define TOKENDROP_ENGINE_TIMED_BATCH_H_

#include <cstdint>
#include <functional>
#include <limits>
#include <list>
#include <memory>

#include "absl/time/time.h"
#include "engine/pace.h"
#include "model/model.h"

namespace tokendrop {

using TimeSource = std::function<absl::Time()>;

// After its first call, this needs no memory itself.
const absl::Status& OutOfMemory();

// A worker's SearchBatch for one model. It divides the time of each step among
// the sentences, and it outlives a lack of memory. For one thread.
class TimedBatch {
 public:
  // It must not throw.
  using Done = std::function<void(
      const absl::StatusOr<std::vector<Hypothesis>>&, const Pace::Sample&)>;

  // `now` must outlive this.
  explicit TimedBatch(const TimeSource& now) : now_(&now) {}
  TimedBatch(const TimedBatch&) = delete;
  TimedBatch& operator=(const TimedBatch&) = delete;

  bool empty() const { return running_.empty(); }
  int breadth() const { return breadth_; }
  bool HasRoomFor(const SearchLoad& load) const {
    return search_ == nullptr || search_->HasRoomFor(load);
  }

  // `done` takes the place of the task's own. Step calls it once, unless this
  // throws std::bad_alloc.
  void Add(const Model& model, SearchTask task, int64_t work, Done done);

  // As SearchBatch::Step. If that runs out of memory and cannot recover, every
  // sentence ends with OutOfMemory.
  int Step();

 private:
  struct Running {
    Done done;
    int64_t work;
    int breadth;
    absl::Time started;
    int64_t steps_before;
    double charged_before;
  };

  void Charge();
  void End(std::list<Running>::iterator sentence,
           const absl::StatusOr<std::vector<Hypothesis>>& result);

  const TimeSource* now_;
  std::unique_ptr<SearchBatch> search_;
  std::list<Running> running_;
  int breadth_ = 0;  // Of `running_`.
  int64_t steps_ = 0;
  double quickest_step_ = std::numeric_limits<double>::infinity();

  // The seconds that a sentence of breadth 1 would have been charged in all, if
  // it had run from the first step until `charged_until_`.
  double charged_ = 0;
  absl::Time charged_until_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_ENGINE_TIMED_BATCH_H_
