#ifndef TOKENDROP_ENGINE_SCHEDULER_H_
#define TOKENDROP_ENGINE_SCHEDULER_H_

#include <array>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "api/translator.h"
#include "engine/engine_options.h"
#include "model/backends/cpu/thread_team.h"
#include "model/model.h"

namespace tokendrop {

class TextBatch;

// Interactive work goes first, but bulk work keeps a share of the steps.
enum class Priority : uint8_t { kInteractive, kBulk };

struct SchedulerOptions {
  // Threads that decode, each with batches of its own. While only one has work,
  // it may use the cores of the others.
  int workers = 1;

  // The most sentences waiting for small interactive calls, and as many for
  // large ones. A call that would pass it fails with QueueFull, unless none
  // wait. A large call's sentences enter the queue an eighth of this at a time.
  // Bulk callers limit themselves.
  int64_t max_queued = kNoQueueLimit;

  WorkMetrics metrics;
};

// A fixed set of workers that translate for all callers. A waiting sentence
// joins a running batch as soon as another leaves it, and calls take turns, and
// small calls have batches of their own, which go first. One call's error,
// deadline or cancellation never touches another. Thread-safe.
class Scheduler {
 public:
  using Result = absl::StatusOr<std::vector<Translation>>;

  struct Lane {
    std::shared_ptr<const Model> model;
    Priority priority = Priority::kInteractive;
  };

  explicit Scheduler(SchedulerOptions options);

  // Finishes the calls under way.
  ~Scheduler();

  // Translator::Translate without the wait. `done` is called once, here or on a
  // worker, and `call` is not used after that.
  void Submit(const Lane& lane, absl::Span<const std::string> sources,
              const TranslateOptions& options, const CallContext& call,
              std::function<void(Result)> done);

  // As Translator::Translate. The caller's thread puts the result together, so
  // this suits large calls.
  Result Translate(const Lane& lane, absl::Span<const std::string> sources,
                   const TranslateOptions& options, const CallContext& call);

 private:
  // Each has its own queue and batches.
  enum Track : uint8_t { kSmall, kLarge, kBulk, kTracks };

  struct Job;
  struct Queue {
    std::deque<std::shared_ptr<Job>> jobs;  // Each has a segment waiting.
    int64_t segments = 0;
  };
  class Worker;

  // These need `mutex_`.
  absl::Status CheckRoom(Track track, size_t segments) const;
  void ReportQueues() const;

  using Texts = absl::StatusOr<std::shared_ptr<TextBatch>>;
  void Start(const Lane& lane, absl::Span<const std::string> sources,
             const TranslateOptions& options, const CallContext& call,
             std::function<void(Texts)> done);

  const SchedulerOptions options_;
  ThreadTeam team_;

  // Guards the next two. Not Abseil's, whose packaged build ThreadSanitizer
  // cannot link or see into.
  std::mutex mutex_;
  std::array<Queue, kTracks> queues_;
  bool stopping_ = false;

  std::condition_variable changed_;
  std::vector<std::jthread> workers_;
};

// One lane of a Scheduler as a Translator.
class ScheduledTranslator final : public Translator {
 public:
  ScheduledTranslator(std::shared_ptr<Scheduler> scheduler,
                      Scheduler::Lane lane)
      : scheduler_(std::move(scheduler)), lane_(std::move(lane)) {}

  Scheduler::Result Translate(absl::Span<const std::string> sources,
                              const TranslateOptions& options,
                              const CallContext& call) override {
    return scheduler_->Translate(lane_, sources, options, call);
  }

 private:
  std::shared_ptr<Scheduler> scheduler_;
  Scheduler::Lane lane_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_ENGINE_SCHEDULER_H_
