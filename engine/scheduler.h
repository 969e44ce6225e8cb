#ifndef TOKENDROP_ENGINE_SCHEDULER_H_
#define TOKENDROP_ENGINE_SCHEDULER_H_

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "absl/time/clock.h"
#include "api/translator.h"
#include "engine/call_queue.h"
#include "engine/engine_options.h"
#include "engine/timed_batch.h"
#include "model/backends/cpu/thread_team.h"
#include "model/model.h"

namespace tokendrop {

class TextBatch;

// An interactive call is small or large, by its size; see CallKind.
enum class Priority : uint8_t { kInteractive, kBulk };

struct SchedulerOptions {
  // Threads that decode, each with batches of its own. While only one has work,
  // it may use the cores of the others.
  int workers = 1;

  QueueLimits limits;
  WorkMetrics metrics;
  TimeSource now = absl::Now;
};

// A fixed set of workers that translate for all callers. A waiting sentence
// joins a running batch as soon as another leaves it. CallQueue decides which
// calls are admitted, and in what order. One call's error, deadline or
// cancellation never touches another. Thread-safe.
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
  // worker, and `call` is not used after that. If it throws std::bad_alloc, it
  // is called again with that error.
  void Submit(const Lane& lane, absl::Span<const std::string> sources,
              const TranslateOptions& options, const CallContext& call,
              std::function<void(Result)> done);

  // As Translator::Translate. The caller's thread puts the result together, so
  // this suits large calls.
  Result Translate(const Lane& lane, absl::Span<const std::string> sources,
                   const TranslateOptions& options, const CallContext& call);

  // QueueFull if the call would wait too long. It goes by the texts' size
  // alone, so it costs next to nothing. An interactive call begins with this.
  // Bulk work is refused only if it asks.
  absl::Status CheckRoom(const Lane& lane,
                         absl::Span<const std::string> sources,
                         const TranslateOptions& options,
                         const CallContext& call);

 private:
  struct Job;
  class Worker;

  using Texts = absl::StatusOr<std::shared_ptr<TextBatch>>;
  void Start(const Lane& lane, absl::Span<const std::string> sources,
             const TranslateOptions& options, const CallContext& call,
             std::function<void(Texts)> done);
  absl::Status Enqueue(const std::shared_ptr<Job>& job);

  const SchedulerOptions options_;
  ThreadTeam team_;

  // Guards the next two. Not Abseil's, whose packaged build ThreadSanitizer
  // cannot link or see into.
  std::mutex mutex_;
  CallQueue queue_;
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
