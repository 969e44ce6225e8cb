#include "engine/timed_batch.h"

#include <algorithm>
#include <new>
#include <utility>

#include "model/backends/cpu/thread_team.h"

namespace tokendrop {

const absl::Status& OutOfMemory() {
  static const auto* const kStatus =
      new absl::Status(absl::ResourceExhaustedError("out of memory"));
  return *kStatus;
}

void TimedBatch::Add(const Model& model, SearchTask task, int64_t work,
                     Done done) {
  if (search_ == nullptr) search_ = model.NewBatch();
  const int breadth = BreadthOf(task.beam.search);
  std::list<Running> added;  // Apart, until nothing can throw.
  added.push_back(
      {std::move(done), work, breadth, (*now_)(), steps_, charged_});
  task.done = [this, sentence = added.begin()](const auto& result) {
    End(sentence, result);
  };
  search_->Add(std::move(task));
  running_.splice(running_.end(), added);
  breadth_ += breadth;
}

int TimedBatch::Step() {
  const int cores = ThreadTeam::Width();
  const absl::Time start = charged_until_ = (*now_)();
  ++steps_;
  int rows = 0;
  try {
    rows = search_->Step();
  } catch (const std::bad_alloc&) {
    search_ = nullptr;
    while (!running_.empty()) End(running_.begin(), OutOfMemory());
  }
  Charge();
  if (rows > 0 && charged_until_ > start) {
    quickest_step_ = std::min(
        quickest_step_, cores * absl::ToDoubleSeconds(charged_until_ - start));
  }
  return rows;
}

void TimedBatch::Charge() {
  const absl::Time now = std::max((*now_)(), charged_until_);
  if (breadth_ > 0)
    charged_ += absl::ToDoubleSeconds(now - charged_until_) / breadth_;
  charged_until_ = now;
}

void TimedBatch::End(std::list<Running>::iterator sentence,
                     const absl::StatusOr<std::vector<Hypothesis>>& result) {
  Charge();
  const Running ended = std::move(*sentence);
  running_.erase(sentence);
  breadth_ -= ended.breadth;
  ended.done(result,
             {.work = ended.work,
              .breadth = ended.breadth,
              .steps = steps_ - ended.steps_before,
              .seconds = ended.breadth * (charged_ - ended.charged_before),
              .passage = absl::ToDoubleSeconds(charged_until_ - ended.started),
              .quickest_step = quickest_step_});
}

}  // namespace tokendrop
