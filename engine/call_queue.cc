#include "engine/call_queue.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "api/errors.h"
#include "api/retry_delay.h"
#include "base/status.h"

namespace tokendrop {
namespace {

// A call is admitted if it is expected to need at most this part of its time.
// The rest allows for long sentences, and for errors of the estimate.
constexpr double kPlannedPart = 0.75;

// So many calls fit a line whatever they cost: what a browser sends at once, or
// the calls of two batch jobs.
int64_t CallsThatFit(CallKind kind) { return kind == CallKind::kSmall ? 6 : 8; }

// Large calls and documents may wait this many times as long as small ones.
constexpr double kPatienceOfLargeCalls = 10;

// How long a sign of overload keeps small calls from bursting.
constexpr absl::Duration kOverloadLasts = absl::Seconds(2);

bool HasDeadline(const CallQueue::Call& call) {
  return call.deadline != absl::InfiniteFuture();
}

double SecondsLeft(const CallQueue::Call& call, absl::Time now) {
  return std::max(0.0, absl::ToDoubleSeconds(call.deadline - now));
}

// Calls of a few sentences all count as one size.
int64_t RoughSize(const CallQueue::Call& call) {
  return std::max<int64_t>(call.size, 512 * BreadthOf({}));
}

std::string TooLate(double expected, double left) {
  return absl::StrFormat(
      "it would take about %.2f s, and its deadline is in %.2f s", expected,
      left);
}

}  // namespace

int64_t CallQueue::sentences(CallKind kind) const {
  int64_t count = 0;
  for (const Line& line : lines_) {
    if (line.kind == kind) count += line.sentences;
  }
  return count;
}

Pace& CallQueue::PaceOf(const Model& model) {
  return paces_[{model.parameters, model.precision}];
}

CallQueue::Line* CallQueue::LineOf(const Call& call) {
  constexpr int64_t kMostRatio = 4;
  const int64_t size = RoughSize(call);
  const auto found = std::ranges::find_if(lines_, [&](const Line& line) {
    return line.model == call.model.get() && line.kind == call.kind &&
           size <= kMostRatio * line.size && line.size <= kMostRatio * size;
  });
  return found == lines_.end() ? nullptr : &*found;
}

// For a typical sentence through a batch of small calls. Part of a step's time
// does not grow with the batch. For a slow model, the second term keeps that
// part under a quarter, and the third leaves room for four sentences.
double CallQueue::MostPassage(const Pace& pace) const {
  return std::max(
      {0.25, 4 * pace.PassageAlone(), pace.PassageWith(4 * BreadthOf({}))});
}

// From 0 to 1.
double CallQueue::SmallUse(absl::Time now) const {
  const double age =
      std::max(0.0, absl::ToDoubleSeconds(now - small_seconds_at_));
  return small_seconds_ * std::exp(-age) / workers_;
}

// How long it takes until `line`, which may be null, has had `seconds` of the
// workers' time. Meanwhile each other line has its share, or all that it needs.
double CallQueue::Expected(CallKind kind, const Line* line, double seconds,
                           absl::Time now) const {
  double of_kind = seconds;
  std::array<double, kCallKinds> needs{};
  for (const Line& other : lines_) {
    if (other.kind != kind) {
      needs[static_cast<size_t>(other.kind)] += other.seconds();
    } else if (&other != line) {
      of_kind += std::min(other.seconds(), seconds);
    }
  }
  if (kind != CallKind::kSmall) {
    // Few small calls wait at any moment, but they will go on arriving.
    const double use = std::min(SmallUse(now), 0.99);
    needs[static_cast<size_t>(CallKind::kSmall)] += of_kind * use / (1 - use);
  }
  double total = of_kind;
  for (size_t i = 0; i < needs.size(); ++i) {
    const double share = ShareOf(static_cast<CallKind>(i)) / ShareOf(kind);
    total += std::min(needs[i], of_kind * share);
  }
  return total / workers_;
}

absl::Status CallQueue::Refuse(Refusal reason, std::string_view message,
                               double delay) const {
  if (metrics_->on_refusal) metrics_->on_refusal(reason);
  constexpr absl::Duration kLongest = absl::Seconds(10);
  return WithRetryDelay(
      QueueFull(message),
      std::clamp(absl::Seconds(delay), kUsualRetryDelay, kLongest));
}

absl::Status CallQueue::Check(const Call& call, bool is_guess, absl::Time now) {
  TD_RETURN_IF_ERROR(CheckSentences(call));
  if (limits_.max_wait == absl::InfiniteDuration()) return absl::OkStatus();
  const Line* line = LineOf(call);
  if (line == nullptr)
    return is_guess ? absl::OkStatus() : CheckAlone(call, now);
  return HasDeadline(call) ? CheckDeadline(call, *line, now)
                           : CheckWait(call, *line, now);
}

absl::Status CallQueue::CheckSentences(const Call& call) const {
  if (call.kind == CallKind::kBulk) return absl::OkStatus();
  const auto counted = [this](const Call& each) {
    return std::min(each.sentences, (limits_.max_queued + 7) / 8);
  };
  int64_t waiting = call.kind == CallKind::kSmall ? sentences(call.kind) : 0;
  for (const Line& line : lines_) {
    if (line.kind != CallKind::kLarge || line.kind != call.kind) continue;
    for (const auto& other : line.waiting) waiting += counted(*other);
  }
  if (waiting == 0 || waiting + counted(call) <= limits_.max_queued)
    return absl::OkStatus();
  return Refuse(
      Refusal::kSentences,
      absl::StrCat("the queue is full: ", waiting,
                   " sentences wait, and `max_queued` is ", limits_.max_queued),
      0);
}

// Only a fresh measurement refuses such a call, and only by a wide margin.
// Otherwise one bad estimate could keep an idle server idle for ever.
absl::Status CallQueue::CheckAlone(const Call& call, absl::Time now) {
  constexpr double kMargin = 1.5;
  constexpr absl::Duration kFreshFor = absl::Seconds(10);
  const Pace& pace = PaceOf(*call.model);
  if (!HasDeadline(call) || !pace.is_known() ||
      now - pace.last_busy() > kFreshFor)
    return absl::OkStatus();
  const double own = pace.SecondsFor(call.work);
  const double expected = Expected(call.kind, nullptr, own, now);
  const double left = SecondsLeft(call, now);
  if (expected <= kMargin * left) return absl::OkStatus();
  if (own / workers_ <= kMargin * left) {
    return Refuse(Refusal::kDeadline,
                  "the server is busy: " + TooLate(expected, left), 1);
  }
  // No retry before its deadline would help.
  return WithRetryDelay(
      Refuse(Refusal::kDeadline,
             absl::StrCat("the call is too large: ", TooLate(expected, left),
                          "; allow more time, or send less"),
             0),
      std::max(absl::Seconds(left), kUsualRetryDelay));
}

absl::Status CallQueue::CheckDeadline(const Call& call, const Line& line,
                                      absl::Time now) const {
  if (!line.pace->is_known() && line.calls < CallsThatFit(call.kind))
    return absl::OkStatus();
  const double expected = Expected(
      call.kind, &line, line.pace->SecondsFor(line.work + call.work), now);
  const double left = SecondsLeft(call, now);
  if (expected <= kPlannedPart * left) return absl::OkStatus();
  return Refuse(Refusal::kDeadline,
                "the server is busy: " + TooLate(expected, left),
                expected - kPlannedPart * left);
}

absl::Status CallQueue::CheckWait(const Call& call, const Line& line,
                                  absl::Time now) {
  const bool is_small = call.kind == CallKind::kSmall;
  if (line.calls < CallsThatFit(call.kind) &&
      !(is_small && now < overloaded_until_))
    return absl::OkStatus();
  const double max_wait = absl::ToDoubleSeconds(limits_.max_wait);
  double most = kPatienceOfLargeCalls * max_wait;
  double own = 0;
  if (is_small) {
    // It is to be answered in that time, unless the model is too slow for that
    // even with an empty queue.
    most = std::max(kPlannedPart * max_wait, MostPassage(*line.pace));
    own = std::min(line.pace->SecondsFor(call.work), most / 2);
  }
  const double expected = Expected(call.kind, &line, line.seconds() + own, now);
  if (expected <= most) return absl::OkStatus();
  if (is_small) overloaded_until_ = now + kOverloadLasts;
  return Refuse(Refusal::kWait,
                absl::StrFormat("the server is busy: the call would wait about "
                                "%.2f s, and `max_wait` leaves it %.2f s",
                                expected, most),
                expected - most);
}

absl::Status CallQueue::CheckInTime(const Call& call, absl::Time now) {
  const Line& line = *call.line;
  if (line.waiting.front().get() != &call || line.waiting.size() == 1 ||
      call.has_started || call.kind == CallKind::kBulk || !HasDeadline(call) ||
      limits_.max_wait == absl::InfiniteDuration() || !line.pace->is_known())
    return absl::OkStatus();
  const double least =
      line.pace->SecondsFor(call.work) / workers_ + line.passage;
  const double left = SecondsLeft(call, now);
  if (least <= left) return absl::OkStatus();
  return Refuse(Refusal::kDeadline,
                "the server has fallen behind: " + TooLate(least, left), 0);
}

// How far the lines that share `line`'s batches have come. A line gets no
// credit for the turns that it did not need.
int64_t CallQueue::PresentTurn(const Line& line) const {
  std::optional<int64_t> next;
  int64_t last = 0;
  for (const Line& other : lines_) {
    if (other.model != line.model || other.kind != line.kind) continue;
    last = std::max(last, other.turn);
    if (!other.waiting.empty())
      next = std::min(next.value_or(other.turn), other.turn);
  }
  return next.value_or(last);
}

void CallQueue::Add(const std::shared_ptr<Call>& call, absl::Time now) {
  Calls added = {call};
  Line* line = LineOf(*call);
  if (line == nullptr) {
    line = &lines_.emplace_back(call->model.get(), call->kind, RoughSize(*call),
                                &PaceOf(*call->model));
  }
  if (line->waiting.empty())
    line->turn = std::max(line->turn, PresentTurn(*line));
  call->admitted = now;
  call->line = line;
  line->waiting.splice(line->waiting.end(), added);
  line->sentences += call->sentences;
  line->work += call->work;
  ++line->calls;
}

std::shared_ptr<CallQueue::Call> CallQueue::Next(
    CallKind kind, absl::Span<const Model* const> full) const {
  const Line* next = nullptr;
  for (const Line& line : lines_) {
    if (line.kind == kind && !line.waiting.empty() &&
        std::ranges::count(full, line.model) == 0 &&
        (next == nullptr || line.turn < next->turn))
      next = &line;
  }
  return next == nullptr ? nullptr : next->waiting.front();
}

bool CallQueue::MayJoin(const Call& call, int breadth) const {
  const Pace& pace = *call.line->pace;
  return call.kind != CallKind::kSmall ||
         limits_.max_wait == absl::InfiniteDuration() ||
         pace.PassageWith(breadth) < MostPassage(pace);
}

void CallQueue::Start(Call& call, int64_t work) {
  Line& line = *call.line;
  call.has_started = true;
  call.work -= work;
  ++call.running;
  --line.sentences;
  line.turn += work;
  call.is_waiting = --call.sentences > 0;
  if (!call.is_waiting) line.waiting.pop_front();
}

void CallQueue::End(Call& call, int64_t work, const Pace::Sample* sample,
                    absl::Time now) {
  Line& line = *call.line;
  if (sample != nullptr) {
    line.pace->Add(*sample, /*is_busy=*/line.sentences > 0, now);
    line.passage += (sample->passage - line.passage) / 8;
    if (line.kind == CallKind::kSmall) {
      small_seconds_ = SmallUse(now) * workers_ + sample->seconds;
      small_seconds_at_ = now;
    }
  }
  --call.running;
  Release(call, work, /*has_failed=*/sample == nullptr, now);
  RemoveEmptyLines();
}

void CallQueue::DropFailed(absl::FunctionRef<bool(Call&)> has_failed,
                           Calls& dropped, absl::Time now) {
  for (Line& line : lines_) {
    for (auto next = line.waiting.begin(); next != line.waiting.end();) {
      const auto at = next++;
      Call& call = **at;
      if (!has_failed(call)) continue;
      dropped.splice(dropped.end(), line.waiting, at);
      call.is_waiting = false;
      line.sentences -= call.sentences;
      Release(call, call.work, /*has_failed=*/true, now);
    }
  }
  RemoveEmptyLines();
}

void CallQueue::Release(Call& call, int64_t work, bool has_failed,
                        absl::Time now) {
  call.line->work -= work;
  if (call.running == 0 && !call.is_waiting) --call.line->calls;
  if (has_failed && call.kind == CallKind::kSmall && !HasDeadline(call) &&
      now - call.admitted > kPlannedPart * limits_.max_wait)
    overloaded_until_ = now + kOverloadLasts;
}

void CallQueue::RemoveEmptyLines() {
  lines_.remove_if([](const Line& line) { return line.calls == 0; });
}

void CallQueue::Report(absl::Time now) const {
  int64_t waiting = 0;
  std::array<absl::Duration, kCallKinds> waits{};
  for (const Line& line : lines_) {
    waiting += line.sentences;
    absl::Duration& longest = waits[static_cast<size_t>(line.kind)];
    longest = std::max(longest, absl::Seconds(Expected(line.kind, &line,
                                                       line.seconds(), now)));
  }
  if (metrics_->on_queue_changed) metrics_->on_queue_changed(waiting, waits);
}

}  // namespace tokendrop
