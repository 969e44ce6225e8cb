#include "engine/scheduler.h"

#include <algorithm>
#include <chrono>
#include <future>
#include <optional>

#include "absl/time/clock.h"
#include "base/status.h"
#include "engine/text_batch.h"

namespace tokendrop {
namespace {

// A track that has work lets the ones after it take one step in this many.
constexpr int kStepsInARow = 8;

// The most that a small call costs, in source tokens times the beam's width.
// That is about 16 short sentences.
constexpr int64_t kSmallCost = 1024;

bool IsSmall(const TextBatch& texts) {
  int64_t cost = 0;
  for (size_t i = 0; i < texts.size() && cost <= kSmallCost; ++i)
    cost += texts.Load(i).cost;
  return cost <= kSmallCost;
}

}  // namespace

struct Scheduler::Job {
  std::shared_ptr<const Model> model;
  Track track;
  size_t size;                       // In segments.
  std::shared_ptr<TextBatch> texts;  // It leaves with the answer.
  CallContext call;
  std::function<void(Texts)> done;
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
      if (settled < size) return;
      outcome = status;
    }
    done(outcome.ok() ? Texts(std::move(texts)) : Texts(outcome));
  }
};

class Scheduler::Worker {
 public:
  explicit Worker(Scheduler& scheduler) : scheduler_(&scheduler) {}

  void Run() {
    while (Refill()) {
      const bool all_are_due = ++rounds_ % kStepsInARow == 0;
      for (const Track track : {kSmall, kLarge, kBulk}) {
        if (Step(track) && !all_are_due) break;
      }
    }
  }

 private:
  struct Batch {
    std::weak_ptr<const Model> model;
    Track track;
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
      return busy || std::ranges::any_of(
                         shared.queues_,
                         [](const Queue& queue) { return queue.segments > 0; });
    };
    Dropped dropped;
    {
      std::unique_lock lock(shared.mutex_);
      // Not for ever, so that an idle worker lets go of an unloaded model.
      shared.changed_.wait_for(lock, std::chrono::seconds(1),
                               [&] { return shared.stopping_ || has_work(); });
      if (!has_work()) return !shared.stopping_;
      for (Queue& queue : shared.queues_) {
        DropFailed(queue, dropped);
        Admit(queue);
      }
      shared.ReportQueues();
    }
    if (!seat_) seat_.emplace(shared.team_);
    for (const auto& [job, count] : dropped)
      job->Settle(count, absl::OkStatus());
    return true;
  }

  static void DropFailed(Queue& queue, Dropped& dropped) {
    std::erase_if(queue.jobs, [&](const std::shared_ptr<Job>& job) {
      if (job->Check().ok()) return false;
      const size_t waiting = job->size - job->next;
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
      SearchBatch& batch = BatchFor(*job);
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
      if (job->next < job->size) queue.jobs.push_back(job);
    }
  }

  bool TryStart(const std::shared_ptr<Job>& job, SearchBatch& batch) {
    const WorkMetrics& metrics = scheduler_->options_.metrics;
    if (!batch.HasRoomFor(job->texts->Load(job->next))) return false;
    SearchTask task = job->texts->Task(job->next);
    if (job->next == 0 && metrics.on_call_started) {
      metrics.on_call_started(absl::Now() - job->queued_at);
    }
    task.check = [job] { return job->Check(); };
    ++job->next;
    task.done = [job, &metrics,
                 source_tokens = static_cast<int>(task.source.size())](
                    const absl::StatusOr<std::vector<Hypothesis>>& result) {
      if (result.ok() && metrics.on_sentence)
        metrics.on_sentence(source_tokens, result->front().length());
      job->Settle(1, result.status());
    };
    batch.Add(std::move(task));
    return true;
  }

  SearchBatch& BatchFor(const Job& job) {
    for (const Batch& batch : batches_) {
      if (batch.track == job.track && batch.model.lock() == job.model) {
        return *batch.search;
      }
    }
    batches_.push_back({job.model, job.track, job.model->NewBatch()});
    return *batches_.back().search;
  }

  // False if there was nothing to do.
  bool Step(Track track) {
    bool stepped = false;
    for (const Batch& batch : batches_) {
      if (batch.track != track || batch.search->empty()) continue;
      stepped = true;
      const int rows = batch.search->Step();
      if (rows > 0 && scheduler_->options_.metrics.on_step) {
        scheduler_->options_.metrics.on_step(rows);
      }
    }
    return stepped;
  }

  Scheduler* scheduler_;
  std::vector<Batch> batches_;
  std::vector<const SearchBatch*> full_;  // Admit's, kept for its memory.
  std::optional<ThreadTeam::Seat> seat_;  // While it has work.
  uint64_t rounds_ = 0;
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

absl::Status Scheduler::CheckRoom(Track track, size_t segments) const {
  const auto queued = [this](size_t count) {
    return std::min(static_cast<int64_t>(count), (options_.max_queued + 7) / 8);
  };
  int64_t waiting = track == kSmall ? queues_[kSmall].segments : 0;
  if (track == kLarge) {
    for (const auto& job : queues_[kLarge].jobs)
      waiting += queued(job->size - job->next);
  }
  if (waiting == 0 || waiting + queued(segments) <= options_.max_queued)
    return absl::OkStatus();
  return QueueFull(absl::StrCat("the queue is full: ", waiting,
                                " sentences wait, and `max_queued` is ",
                                options_.max_queued));
}

void Scheduler::ReportQueues() const {
  int64_t waiting = 0;
  for (const Queue& queue : queues_) waiting += queue.segments;
  if (options_.metrics.on_queue_changed)
    options_.metrics.on_queue_changed(waiting);
}

void Scheduler::Start(const Lane& lane, absl::Span<const std::string> sources,
                      const TranslateOptions& options, const CallContext& call,
                      std::function<void(Texts)> done) {
  const bool is_bulk = lane.priority == Priority::kBulk;
  absl::Status status;
  // So that an overloaded server refuses before it tokenizes. A sentence has
  // two tokens at least.
  if (!is_bulk && 2 * std::ssize(sources) * options.search.beam > kSmallCost) {
    const std::scoped_lock lock(mutex_);
    status = CheckRoom(kLarge, sources.size());
  }
  absl::StatusOr<TextBatch> texts =
      status.ok() ? TextBatch::Create(*lane.model, sources, options, call)
                  : status;
  if (!texts.ok()) {
    done(texts.status());
    return;
  }
  const Track interactive = IsSmall(*texts) ? kSmall : kLarge;
  const size_t segments = texts->size();
  const auto job = std::make_shared<Job>(
      lane.model, is_bulk ? kBulk : interactive, segments,
      std::make_shared<TextBatch>(*std::move(texts)), call, std::move(done));
  if (segments > 0) {
    const std::scoped_lock lock(mutex_);
    status = CheckRoom(job->track, segments);
    if (status.ok()) {
      Queue& queue = queues_[job->track];
      queue.jobs.push_back(job);
      queue.segments += static_cast<int64_t>(segments);
      ReportQueues();
      changed_.notify_all();
      return;
    }
  }
  job->Settle(segments, status);
}

void Scheduler::Submit(const Lane& lane, absl::Span<const std::string> sources,
                       const TranslateOptions& options, const CallContext& call,
                       std::function<void(Result)> done) {
  Start(lane, sources, options, call,
        [done = std::move(done)](const Texts& texts) {
          done(texts.ok() ? Result((*texts)->Assemble())
                          : Result(texts.status()));
        });
}

Scheduler::Result Scheduler::Translate(const Lane& lane,
                                       absl::Span<const std::string> sources,
                                       const TranslateOptions& options,
                                       const CallContext& call) {
  const auto answer = std::make_shared<std::promise<Texts>>();
  std::future<Texts> future = answer->get_future();
  Start(lane, sources, options, call,
        [answer](Texts texts) { answer->set_value(std::move(texts)); });
  TD_ASSIGN_OR_RETURN(const auto texts, future.get());
  return texts->Assemble();
}

}  // namespace tokendrop
