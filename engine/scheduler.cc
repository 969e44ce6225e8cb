#include "engine/scheduler.h"

#include <algorithm>
#include <chrono>
#include <future>
#include <list>
#include <new>
#include <optional>
#include <tuple>

#include "absl/functional/function_ref.h"
#include "base/status.h"
#include "engine/text_batch.h"

namespace tokendrop {
namespace {

constexpr CallKind kEveryKind[] = {CallKind::kSmall, CallKind::kLarge,
                                   CallKind::kBulk};

absl::Status CatchLackOfMemory(absl::FunctionRef<absl::Status()> work) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return OutOfMemory();
  }
}

// Protobuf, which SentencePiece and the server's answers use, crashes if one of
// its allocations throws. So this throws first, unless the thread's heap has
// room for those.
void MakeRoomForProtobuf() {
  constexpr size_t kBytes = 96 << 10;  // More would not come from the heap.
  void* volatile room = ::operator new(kBytes);
  ::operator delete(room);
}

// What is known of a call before its texts are parsed.
CallQueue::Call GuessAt(const Scheduler::Lane& lane,
                        absl::Span<const std::string> sources,
                        const TranslateOptions& options,
                        const CallContext& call) {
  constexpr size_t kBytesOfAToken = 4;
  constexpr size_t kTokensAroundAText = 2;
  size_t bytes = 0;
  for (const std::string& source : sources) bytes += source.size();
  const CallKind kind = lane.priority == Priority::kBulk ? CallKind::kBulk
                        : IsSmall(bytes, sources.size(), options.search.beam)
                            ? CallKind::kSmall
                            : CallKind::kLarge;
  const int64_t count = std::ssize(sources);
  const auto tokens =
      static_cast<int64_t>(bytes / kBytesOfAToken + kTokensAroundAText * count);
  const int64_t size = kBytesOfAToken * tokens * BreadthOf(options.search);
  // A page may be nearly all markup, which costs nothing.
  const bool is_unclear =
      kind == CallKind::kLarge && options.text.markup != Markup::kNone;
  return {.model = lane.model,
          .kind = kind,
          .size = size,
          .deadline = call.deadline,
          .sentences = count,
          .work = is_unclear || count == 0
                      ? 0
                      : count * WorkOf(tokens / count, options.search)};
}

}  // namespace

struct Scheduler::Job : CallQueue::Call {
  explicit Job(CallQueue::Call guess) : CallQueue::Call(std::move(guess)) {}

  std::shared_ptr<TextBatch> texts;  // It leaves with the answer.
  SearchOptions search;
  CallContext call;
  std::function<void(Texts)> done;
  int64_t segments = 0;

  std::mutex mutex;  // Guards the rest.
  int64_t settled = 0;
  absl::Status status;

  int64_t WorkOfSegment(size_t i) const {
    const SearchLoad load = texts->Load(i);
    return WorkOf(load.cost / load.rows, search);
  }

  void Fail(const absl::Status& error) {
    const std::scoped_lock lock(mutex);
    status.Update(error);
  }

  absl::Status Check() {
    const std::scoped_lock lock(mutex);
    if (status.ok())
      status = CatchLackOfMemory([this] { return call.Check(); });
    return status;
  }

  // Accounts for `count` segments, and answers the caller after the last.
  void Settle(int64_t count, absl::Status outcome) {
    {
      const std::scoped_lock lock(mutex);
      status.Update(outcome);
      settled += count;
      if (settled < segments) return;
      outcome = status;
    }
    const auto answer = [&] {
      if (outcome.ok()) MakeRoomForProtobuf();
      done(outcome.ok() ? Texts(std::move(texts)) : Texts(outcome));
      return absl::OkStatus();
    };
    outcome = CatchLackOfMemory(answer);
    if (outcome.ok()) return;
    texts = nullptr;
    CatchLackOfMemory(answer).IgnoreError();
  }
};

class Scheduler::Worker {
 public:
  explicit Worker(Scheduler& scheduler)
      : scheduler_(&scheduler),
        options_(&scheduler.options_),
        queue_(&scheduler.queue_) {}

  void Run() {
    while (Refill()) Step();
  }

 private:
  struct Batch {
    Batch(const Job& job, const TimeSource& now)
        : model(job.model), kind(job.kind), search(now) {}

    std::weak_ptr<const Model> model;
    CallKind kind;
    TimedBatch search;
    double turn = 0;  // Its time so far, over its share. The lowest goes next.

    bool has_work() const { return !search.empty(); }
  };

  // Waits for work and tops the batches up. False when it is time to stop.
  bool Refill() {
    // The batches of a model that was unloaded are empty, and hold its weights.
    batches_.remove_if([](const Batch& b) { return b.model.expired(); });
    const bool busy = std::ranges::any_of(batches_, &Batch::has_work);
    Scheduler& shared = *scheduler_;
    if (!busy) seat_.reset();
    const auto has_work = [&]() {
      return busy || std::ranges::any_of(kEveryKind, [this](CallKind kind) {
               return queue_->sentences(kind) > 0;
             });
    };
    CallQueue::Calls dropped;
    {
      std::unique_lock lock(shared.mutex_);
      // Not for ever, so that an idle worker lets go of an unloaded model.
      shared.changed_.wait_for(lock, std::chrono::seconds(1),
                               [&] { return shared.stopping_ || has_work(); });
      if (!has_work()) return !shared.stopping_;
      const absl::Time now = options_->now();
      queue_->DropFailed(
          [&](CallQueue::Call& call) {
            return HasFailed(static_cast<Job&>(call), now);
          },
          dropped, now);
      for (const CallKind kind : kEveryKind) TopUp(kind, now);
      queue_->Report(now);
    }
    if (!seat_) seat_.emplace(shared.team_);
    for (const std::shared_ptr<CallQueue::Call>& call : dropped)
      static_cast<Job&>(*call).Settle(call->sentences, absl::OkStatus());
    return true;
  }

  bool HasFailed(Job& job, absl::Time now) {
    if (!job.Check().ok()) return true;
    const absl::Status late =
        CatchLackOfMemory([&] { return queue_->CheckInTime(job, now); });
    if (!late.ok()) job.Fail(late);
    return !late.ok();
  }

  // Takes sentences up to this worker's share. One that does not fit keeps its
  // place, and none behind it joins that batch, or short sentences could keep a
  // long one out for ever.
  void TopUp(CallKind kind, absl::Time now) {
    const int workers = options_->workers;
    full_.clear();
    for (int64_t share = (queue_->sentences(kind) + workers - 1) / workers;
         share > 0;) {
      const auto job = std::static_pointer_cast<Job>(queue_->Next(kind, full_));
      if (job == nullptr) return;
      try {
        if (TryStart(job, now)) {
          --share;
        } else {
          full_.push_back(job->model.get());
        }
      } catch (const std::bad_alloc&) {
        job->Fail(OutOfMemory());  // The next Refill drops it.
        return;
      }
    }
  }

  bool TryStart(const std::shared_ptr<Job>& job, absl::Time now) {
    TimedBatch& batch = BatchFor(*job);
    const size_t next = job->segments - job->sentences;
    if (!queue_->MayJoin(*job, batch.breadth()) ||
        !batch.HasRoomFor(job->texts->Load(next)))
      return false;
    SearchTask task = job->texts->Task(next);
    task.check = [job] { return job->Check(); };
    task.follow_up = [job, follow_up = std::move(task.follow_up)](
                         absl::Span<const Hypothesis> found, SearchTask& own) {
      try {
        MakeRoomForProtobuf();
        return follow_up(found, own);
      } catch (const std::bad_alloc&) {
        job->Fail(OutOfMemory());
        return false;
      }
    };
    const int64_t work = job->WorkOfSegment(next);
    const auto source_tokens = static_cast<int>(task.source.size());
    batch.Add(*job->model, std::move(task), work,
              std::bind_front(&Worker::EndSentence, this, job, source_tokens));
    if (next == 0 && options_->metrics.on_call_started)
      options_->metrics.on_call_started(now - job->admitted);
    queue_->Start(*job, work);
    return true;
  }

  void EndSentence(const std::shared_ptr<Job>& job, int source_tokens,
                   const absl::StatusOr<std::vector<Hypothesis>>& result,
                   const Pace::Sample& sample) {
    if (result.ok() && options_->metrics.on_sentence)
      options_->metrics.on_sentence(source_tokens, result->front().length());
    {
      const std::scoped_lock lock(scheduler_->mutex_);
      const absl::Time now = options_->now();
      queue_->End(*job, sample.work, result.ok() ? &sample : nullptr, now);
      queue_->Report(now);
    }
    job->Settle(1, result.status());
  }

  TimedBatch& BatchFor(const Job& job) {
    for (Batch& batch : batches_) {
      if (batch.kind == job.kind && batch.model.lock() == job.model)
        return batch.search;
    }
    return batches_.emplace_back(job, options_->now).search;
  }

  // Steps the batch that is furthest behind its share: start-time fair queuing
  // (Goyal, Vin and Cheng, 1996). One that was idle gets no credit for that.
  void Step() {
    Batch* next = nullptr;
    for (Batch& batch : batches_) {
      batch.turn = std::max(batch.turn, turn_);
      if (batch.has_work() &&
          (next == nullptr ||
           std::tie(batch.turn, batch.kind) < std::tie(next->turn, next->kind)))
        next = &batch;
    }
    if (next == nullptr) return;
    const auto models = static_cast<double>(
        std::ranges::count_if(batches_, [next](const Batch& batch) {
          return batch.kind == next->kind && batch.has_work();
        }));
    turn_ = next->turn;
    const absl::Time start = options_->now();
    const int rows = next->search.Step();
    const absl::Duration took =
        std::max(options_->now() - start, absl::Microseconds(1));
    next->turn += absl::ToDoubleSeconds(took) * models / ShareOf(next->kind);
    if (rows > 0 && options_->metrics.on_step) options_->metrics.on_step(rows);
  }

  Scheduler* scheduler_;
  const SchedulerOptions* options_;
  CallQueue* queue_;  // Under the scheduler's mutex.
  std::list<Batch> batches_;
  std::vector<const Model*> full_;        // TopUp's, kept for its memory.
  std::optional<ThreadTeam::Seat> seat_;  // While it has work.
  double turn_ = 0;                       // Of the last step.
};

Scheduler::Scheduler(SchedulerOptions options)
    : options_(std::move(options)),
      team_(options_.workers),
      queue_(options_.workers, options_.limits, options_.metrics) {
  OutOfMemory().IgnoreError();  // It is made while there is memory.
  for (int i = 0; i < options_.workers; ++i) {
    workers_.emplace_back([this] { Worker(*this).Run(); });
  }
}

Scheduler::~Scheduler() {
  const std::scoped_lock lock(mutex_);
  stopping_ = true;
  changed_.notify_all();
}

absl::Status Scheduler::CheckRoom(const Lane& lane,
                                  absl::Span<const std::string> sources,
                                  const TranslateOptions& options,
                                  const CallContext& call) {
  TD_RETURN_IF_ERROR(call.Check());
  const CallQueue::Call guess = GuessAt(lane, sources, options, call);
  const std::scoped_lock lock(mutex_);
  return queue_.Check(guess, /*is_guess=*/true, options_.now());
}

absl::Status Scheduler::Enqueue(const std::shared_ptr<Job>& job) {
  job->work = 0;
  job->sentences = job->segments = static_cast<int64_t>(job->texts->size());
  if (job->segments == 0) return absl::OkStatus();
  for (int64_t i = 0; i < job->segments; ++i)
    job->work += job->WorkOfSegment(i);
  const std::scoped_lock lock(mutex_);
  const absl::Time now = options_.now();
  if (job->kind != CallKind::kBulk)
    TD_RETURN_IF_ERROR(queue_.Check(*job, /*is_guess=*/false, now));
  queue_.Add(job, now);
  queue_.Report(now);
  changed_.notify_all();
  return absl::OkStatus();
}

void Scheduler::Start(const Lane& lane, absl::Span<const std::string> sources,
                      const TranslateOptions& options, const CallContext& call,
                      std::function<void(Texts)> done) {
  const auto job = std::make_shared<Job>(GuessAt(lane, sources, options, call));
  job->done = std::move(done);
  const absl::Status status = CatchLackOfMemory([&] {
    if (job->kind != CallKind::kBulk)
      TD_RETURN_IF_ERROR(CheckRoom(lane, sources, options, call));
    TD_ASSIGN_OR_RETURN(TextBatch texts,
                        TextBatch::Create(*lane.model, sources, options, call));
    job->texts = std::make_shared<TextBatch>(std::move(texts));
    job->search = options.search;
    job->call = call;
    return Enqueue(job);
  });
  if (!status.ok() || job->segments == 0) job->Settle(job->segments, status);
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
