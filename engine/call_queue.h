#ifndef TOKENDROP_ENGINE_CALL_QUEUE_H_
#define TOKENDROP_ENGINE_CALL_QUEUE_H_

#include <array>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/time/time.h"
#include "absl/types/span.h"
#include "engine/engine_options.h"
#include "engine/pace.h"
#include "model/model.h"

namespace tokendrop {

// How a worker's time is divided among the kinds of call that have work.
inline double ShareOf(CallKind kind) {
  constexpr std::array<double, kCallKinds> kShares = {5, 2, 1};
  return kShares[static_cast<size_t>(kind)];
}

// Decides which calls are admitted, and whose sentence starts next.
//
// Calls of one kind, model and rough size stand in one line, and are served in
// the order of their arrival. So under overload the first ones finish, where
// taking turns would let all of them expire half done. Lines take turns, so a
// page does not wait for a book.
//
// Say that one worker does 100 sentences a second, and three lines have work:
//
//   small    5 calls of 4 sentences    0.2 s
//   large    a page of 100               1 s
//   large    a book of 50,000          500 s
//
// A second page needs 2 s for its own line. The book gets as much meanwhile,
// and the small calls all that they need. So the page is expected to take
// 4.2 s, and is refused if its deadline leaves no margin over that.
//
// It has no thread and no clock, and is not thread-safe.
class CallQueue {
 private:
  struct Line;

 public:
  struct Call {
    std::shared_ptr<const Model> model;
    CallKind kind = CallKind::kSmall;
    int64_t size = 0;  // Its bytes times its breadth, which choose its line.
    absl::Time deadline = absl::InfiniteFuture();

    // Those that have not started, and their WorkOf.
    int64_t sentences = 0;
    int64_t work = 0;

    // The queue's own.
    absl::Time admitted;
    Line* line = nullptr;
    int64_t running = 0;
    bool has_started = false;
    bool is_waiting = true;  // In `line`.
  };
  using Calls = std::list<std::shared_ptr<Call>>;

  // `metrics` must outlive this.
  CallQueue(int workers, const QueueLimits& limits, const WorkMetrics& metrics)
      : workers_(workers), limits_(limits), metrics_(&metrics) {}

  // Of all lines of one kind, that have not started.
  int64_t sentences(CallKind kind) const;

  // QueueFull, with a delay for the retry, if `call` should be refused. With
  // `is_guess` its work is only guessed from its bytes, which is not enough to
  // refuse a call that has none ahead of it.
  absl::Status Check(const Call& call, bool is_guess, absl::Time now);

  // `call` has sentences. If this throws, nothing has changed.
  void Add(const std::shared_ptr<Call>& call, absl::Time now);

  // The call whose sentence should start next, or null. Models whose batches
  // are `full` are passed over.
  std::shared_ptr<Call> Next(CallKind kind,
                             absl::Span<const Model* const> full) const;

  // Whether a batch whose sentences have this breadth together may
  // take one of `call`. Small calls keep their batches small, as a sentence
  // needs over a second to pass through a full one with a model like t5-small.
  bool MayJoin(const Call& call, int breadth) const;

  // A sentence of the Next call has started, and later ended. `sample` is null
  // if it failed.
  void Start(Call& call, int64_t work);
  void End(Call& call, int64_t work, const Pace::Sample* sample,
           absl::Time now);

  // Moves to `dropped` the waiting calls that have failed. Their `sentences`
  // will never start. `has_failed` must not throw.
  void DropFailed(absl::FunctionRef<bool(Call&)> has_failed, Calls& dropped,
                  absl::Time now);

  // For a waiting call: QueueFull if it is first in line but too late to start,
  // as when the machine has become slower. Those behind it then have a chance.
  absl::Status CheckInTime(const Call& call, absl::Time now);

  // Tells the metrics what waits.
  void Report(absl::Time now) const;

 private:
  struct Line {
    const Model* model;
    CallKind kind;
    int64_t size;  // Of the call that began it.
    Pace* pace;
    Calls waiting;          // Each has a sentence that has not started.
    int64_t sentences = 0;  // Of those.
    int64_t calls = 0;      // Until they have ended, and their work.
    int64_t work = 0;
    int64_t turn = 0;    // Grows with the work started. The lowest goes next.
    double passage = 0;  // As in Pace::Sample, of its last sentences.

    double seconds() const { return pace->SecondsFor(work); }
  };

  Pace& PaceOf(const Model& model);
  Line* LineOf(const Call& call);
  int64_t PresentTurn(const Line& line) const;
  double MostPassage(const Pace& pace) const;
  double SmallUse(absl::Time now) const;
  double Expected(CallKind kind, const Line* line, double seconds,
                  absl::Time now) const;

  absl::Status CheckSentences(const Call& call) const;
  absl::Status CheckAlone(const Call& call, absl::Time now);
  absl::Status CheckDeadline(const Call& call, const Line& line,
                             absl::Time now) const;
  absl::Status CheckWait(const Call& call, const Line& line, absl::Time now);
  absl::Status Refuse(Refusal reason, std::string_view message,
                      double delay) const;

  void Release(Call& call, int64_t work, bool has_failed, absl::Time now);
  void RemoveEmptyLines();

  int workers_;
  QueueLimits limits_;
  const WorkMetrics* metrics_;
  std::list<Line> lines_;

  // By the number of parameters and the precision, so that a model which is
  // reloaded or has an adapter is known from the start.
  std::map<std::pair<int64_t, Precision>, Pace> paces_;

  // The workers' time that small calls took in about the second before then.
  double small_seconds_ = 0;
  absl::Time small_seconds_at_;

  // Small calls with no deadline were refused, or given up, shortly before.
  absl::Time overloaded_until_ = absl::InfinitePast();
};

}  // namespace tokendrop

#endif  // TOKENDROP_ENGINE_CALL_QUEUE_H_
