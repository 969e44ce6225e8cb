#ifndef TOKENDROP_SERVER_WORK_BUDGET_H_
#define TOKENDROP_SERVER_WORK_BUDGET_H_

#include <atomic>
#include <cstdint>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "server/request_limits.h"

namespace tokendrop {

// About what a field of a parsed request takes, besides its bytes.
inline constexpr int64_t kBytesOfAField = 100;

inline constexpr absl::Duration kMostWaitForRoom = absl::Minutes(1);

// The memory that all large calls may hold together. Thread-safe.
class WorkBudget {
 public:
  explicit WorkBudget(const Limit& mib) : mib_(mib) {}

  int64_t held() const { return held_; }

  // What one call holds, which it gives back at its end. For one thread at a
  // time.
  class Share {
   public:
    explicit Share(WorkBudget& budget) : budget_(&budget) {}
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share() { KeepOnly(0); }

    // Errors, which leave the share as it was:
    //   TooMuchAtOnce  `bytes` are more than the whole budget.
    //   QueueFull      other calls hold too much for now.
    absl::Status Resize(int64_t bytes);

    // The same for a call whose work has begun, which waits for other calls to
    // end. It gives up after kMostWaitForRoom, as they may be waiting too.
    absl::Status Await(int64_t bytes, const CallContext& call);

    // Later sizes come on top of the present one. For what a front end holds
    // while the Api works, such as a request's body.
    void SetAside() { aside_ = bytes_; }

    // Gives back all but `bytes`, once the work is over and its memory is free.
    void KeepOnly(int64_t bytes);

   private:
    WorkBudget* budget_;
    int64_t bytes_ = 0;
    int64_t aside_ = 0;  // A part of `bytes_`.
  };

 private:
  const Limit mib_;
  std::atomic<int64_t> held_ = 0;
};

}  // namespace tokendrop

#endif  // TOKENDROP_SERVER_WORK_BUDGET_H_
