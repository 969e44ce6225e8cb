#include "server/scheduler.h"

#include <algorithm>
#include <future>
#include <optional>

#include "absl/time/clock.h"
#include "core/status.h"
#include "model/text_batch.h"

namespace tokendrop {
namespace {

// While both kinds wait, one bulk step follows this many interactive ones.
constexpr int kInteractiveStepsInARow = 8;

}  // namespace

struct Scheduler::Job {
  Lane lane;
  TextBatch texts;
  CallContext call;
  std::function<void(Result)> done;
  absl::Time queued_at = absl::Now();
  size_t next = 0;  // Under the scheduler's mutex.

  std::mutex mutex;  // Guards the rest.
  size_t settled = 0;
  absl::Status status;

  absl::Status Check() {
    const std::scoped_lock lock(mutex);
    if (status.ok()) status = call.Check();
    return status;
  }

  // Accounts for `count` segments, and answers the caller after the last.
  void Settle(size_t count, absl::Status outcome) {
    {
      const std::scoped_lock lock(mutex);
      status.Update(outcome);
      settled += count;
      if (settled < texts.size()) return;
      outcome = status;
    }
    done(outcome.ok() ? Result(texts.Assemble()) : Result(outcome));
  }
};

class Scheduler::Worker {
 public:
  explicit Worker(Scheduler& scheduler) : scheduler_(&scheduler) {}

  void Run() {
    while (Refill()) {
      const bool bulk_is_due = ++interactive_steps_ >= kInteractiveStepsInARow;
      if (!Step(Priority::kInteractive) || bulk_is_due) {
        Step(Priority::kBulk);
        interactive_steps_ = 0;
      }
    }
  }

 private:
  struct Batch {
    std::weak_ptr<const Model> model;
    Priority priority;
    std::unique_ptr<SearchBatch> search;
  };
  using Dropped = std::vector<std::pair<std::shared_ptr<Job>, size_t>>;

  // Waits for work and tops the batches up. False when it is time to stop.
  bool Refill() {
    // The batches of a model that was unloaded are empty, and hold its weights.
    std::erase_if(batches_, [](const Batch& b) { return b.model.expired(); });
    const bool busy = std::ranges::any_of(
        batches_, [](const Batch& batch) { return !batch.search->empty(); });
    Scheduler& shared = *scheduler_;
    if (!busy) seat_.reset();
    const auto has_work = [&]() {
      return busy ||
             shared.queues_[0].segments + shared.queues_[1].segments > 0;
    };
    Dropped dropped;
    {
      std::unique_lock lock(shared.mutex_);
      shared.changed_.wait(lock,
                           [&] { return shared.stopping_ || has_work(); });
      if (!has_work()) return false;
      for (Queue& queue : shared.queues_) {
        DropFailed(queue, dropped);
        Admit(queue);
      }
    }
    if (!seat_) seat_.emplace(shared.team_);
    for (const auto& [job, count] : dropped)
      job->Settle(count, absl::OkStatus());
    return true;
  }

  static void DropFailed(Queue& queue, Dropped& dropped) {
    std::erase_if(queue.jobs, [&](const std::shared_ptr<Job>& job) {
      if (job->Check().ok()) return false;
      const size_t waiting = job->texts.size() - job->next;
      queue.segments -= static_cast<int64_t>(waiting);
      dropped.emplace_back(job, waiting);
      return true;
    });
  }

  // Takes one segment from each job in turn, up to this worker's share. A job
  // that does not fit keeps its place, and none behind it joins that batch, or
  // short sentences could keep a long one out for ever.
  void Admit(Queue& queue) {
    const int workers = scheduler_->options_.workers;
    int64_t share = (queue.segments + workers - 1) / workers;
    full_.clear();
    for (size_t i = 0; share > 0 && i < queue.jobs.size();) {
      const std::shared_ptr<Job> job = queue.jobs[i];
      SearchBatch& batch = BatchFor(job->lane);
      if (std::ranges::count(full_, &batch) == 0 && !TryStart(job, batch)) {
        full_.push_back(&batch);
      }
      if (std::ranges::count(full_, &batch) > 0) {
        ++i;
        continue;
      }
      --share;
      --queue.segments;
      queue.jobs.erase(queue.jobs.begin() + static_cast<ptrdiff_t>(i));
      if (job->next < job->texts.size()) queue.jobs.push_back(job);
    }
  }

  bool TryStart(const std::shared_ptr<Job>& job, SearchBatch& batch) {
    const SchedulerOptions& options = scheduler_->options_;
    if (!batch.HasRoomFor(job->texts.Load(job->next))) return false;
    SearchTask task = job->texts.Task(job->next);
    if (job->next == 0 && options.on_call_started) {
      options.on_call_started(absl::Now() - job->queued_at);
    }
    task.check = [job] { return job->Check(); };
    task.done = [job, &options, segment = job->next++,
                 source_tokens = static_cast<int>(task.source.size())](
                    const absl::StatusOr<std::vector<Hypothesis>>& result) {
      if (result.ok()) {
        job->texts.SetResult(segment, *result);
        if (options.on_sentence) {
          options.on_sentence(source_tokens, result->front().length());
        }
      }
      job->Settle(1, result.status());
    };
    batch.Add(std::move(task));
    return true;
  }

  SearchBatch& BatchFor(const Lane& lane) {
    for (const Batch& batch : batches_) {
      if (batch.priority == lane.priority && batch.model.lock() == lane.model) {
        return *batch.search;
      }
    }
    batches_.push_back({lane.model, lane.priority, lane.model->NewBatch()});
    return *batches_.back().search;
  }

  // False if there was nothing to do.
  bool Step(Priority priority) {
    bool stepped = false;
    for (const Batch& batch : batches_) {
      if (batch.priority != priority || batch.search->empty()) continue;
      stepped = true;
      const int rows = batch.search->Step();
      if (rows > 0 && scheduler_->options_.on_step) {
        scheduler_->options_.on_step(rows);
      }
    }
    return stepped;
  }

  Scheduler* scheduler_;
  std::vector<Batch> batches_;
  std::vector<const SearchBatch*> full_;  // Admit's, kept for its memory.
  std::optional<ThreadTeam::Seat> seat_;  // While it has work.
  int interactive_steps_ = 0;
};

Scheduler::Scheduler(SchedulerOptions options)
    : options_(std::move(options)), team_(options_.workers) {
  for (int i = 0; i < options_.workers; ++i) {
    workers_.emplace_back([this] { Worker(*this).Run(); });
  }
}

Scheduler::~Scheduler() {
  const std::scoped_lock lock(mutex_);
  stopping_ = true;
  changed_.notify_all();
}

absl::Status Scheduler::CheckRoom(Priority priority, size_t segments) const {
  const int64_t waiting = queues_[0].segments;
  if (priority == Priority::kBulk || waiting == 0 ||
      waiting + static_cast<int64_t>(segments) <= options_.max_queued) {
    return absl::OkStatus();
  }
  return QueueFull(absl::StrCat("the queue is full: ", waiting,
                                " sentences wait, and --max-queued is ",
                                options_.max_queued));
}

void Scheduler::Submit(const Lane& lane, absl::Span<const std::string> sources,
                       const SearchOptions& options, const CallContext& call,
                       std::function<void(Result)> done) {
  absl::Status status;
  {
    // Asked twice, so that an overloaded server refuses before it tokenizes.
    const std::scoped_lock lock(mutex_);
    status = CheckRoom(lane.priority, sources.size());
  }
  absl::StatusOr<TextBatch> texts =
      status.ok() ? TextBatch::Create(*lane.model, sources, options, call)
                  : status;
  if (!texts.ok()) {
    done(texts.status());
    return;
  }
  const auto job =
      std::make_shared<Job>(lane, *std::move(texts), call, std::move(done));
  const size_t segments = job->texts.size();
  if (segments > 0) {
    const std::scoped_lock lock(mutex_);
    status = CheckRoom(lane.priority, segments);
    if (status.ok()) {
      Queue& queue = queues_[static_cast<size_t>(lane.priority)];
      queue.jobs.push_back(job);
      queue.segments += static_cast<int64_t>(segments);
      changed_.notify_all();
      return;
    }
  }
  job->Settle(segments, status);
}

Scheduler::Result ScheduledTranslator::Translate(
    absl::Span<const std::string> sources, const SearchOptions& options,
    const CallContext& call) {
  const auto result = std::make_shared<std::promise<Scheduler::Result>>();
  std::future<Scheduler::Result> future = result->get_future();
  scheduler_->Submit(lane_, sources, options, call,
                     [result](Scheduler::Result translations) {
                       result->set_value(std::move(translations));
                     });
  return future.get();
}

}  // namespace tokendrop
