#include "server/work_budget.h"

#include <malloc.h>

namespace tokendrop {

WorkBudget::Share::~Share() {
  // Each thread's heap would keep its peak.
  constexpr int64_t kWorthReturning = 8 << 20;
  if (bytes_ >= kWorthReturning) malloc_trim(0);
  budget_->held_ -= bytes_;
}

absl::Status WorkBudget::Share::Resize(int64_t bytes) {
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

}  // namespace tokendrop
