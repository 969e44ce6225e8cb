#include "server/work_budget.h"

#include <malloc.h>

#include <algorithm>

#include "absl/time/clock.h"

namespace tokendrop {

void WorkBudget::Share::KeepOnly(int64_t bytes) {
  const int64_t freed = std::max<int64_t>(bytes_ - bytes, 0);
  // Each thread's heap would keep its peak.
  constexpr int64_t kWorthReturning = 8 << 20;
  if (freed >= kWorthReturning) malloc_trim(0);
  budget_->held_ -= freed;
  bytes_ -= freed;
  aside_ = 0;
}

absl::Status WorkBudget::Share::Resize(int64_t bytes) {
  bytes += aside_;
  const Limit& mib = budget_->mib_;
  const int64_t needed = (bytes + (1 << 20) - 1) >> 20;
  if (needed > mib.most) {
    return TooMuchAtOnce(absl::StrCat("the call needs about ", needed,
                                      " MiB, and the server's ", mib.flag,
                                      " is ", mib.most, "; send it in parts"));
  }
  const int64_t more = bytes - bytes_;
  int64_t held = budget_->held_;
  while (more <= 0 || held + more <= mib.most << 20) {
    if (!budget_->held_.compare_exchange_weak(held, held + more)) continue;
    bytes_ = bytes;
    return absl::OkStatus();
  }
  return QueueFull(absl::StrCat(
      "the call needs about ", needed, " MiB, other calls hold ",
      (held - bytes_) >> 20, ", and ", mib.flag, " is ", mib.most));
}

absl::Status WorkBudget::Share::Await(int64_t bytes, const CallContext& call) {
  for (const absl::Time end = absl::Now() + kMostWaitForRoom;;) {
    absl::Status room = Resize(bytes);
    if (!IsQueueFull(room) || absl::Now() >= end) return room;
    TD_RETURN_IF_ERROR(call.Check());
    absl::SleepFor(absl::Milliseconds(50));
  }
}

}  // namespace tokendrop
