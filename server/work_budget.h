#ifndef TOKENDROP_SERVER_WORK_BUDGET_H_
#define TOKENDROP_SERVER_WORK_BUDGET_H_

#include <atomic>
#include <cstdint>

#include "absl/status/status.h"
#include "server/request_limits.h"

namespace tokendrop {

// About what a field of a parsed request takes, besides its bytes.
inline constexpr int64_t kBytesOfAField = 100;

// The memory that all large calls may hold together. Thread-safe.
class WorkBudget {
 public:
  explicit WorkBudget(const Limit& mib) : mib_(mib) {}

  // What one call holds, which it gives back at its end. For one thread.
  class Share {
   public:
    explicit Share(WorkBudget& budget) : budget_(&budget) {}
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share();

    // Errors, which leave the share as it was:
    //   TooMuchAtOnce  `bytes` are more than the whole budget.
    //   QueueFull      other calls hold too much for now.
    absl::Status Resize(int64_t bytes);

   private:
    WorkBudget* budget_;
    int64_t bytes_ = 0;
  };

 private:
  const Limit mib_;
  std::atomic<int64_t> held_ = 0;
};

}  // namespace tokendrop

#endif  // TOKENDROP_SERVER_WORK_BUDGET_H_
