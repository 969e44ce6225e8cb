#ifndef TOKENDROP_SERVER_HEAP_METER_H_
#define TOKENDROP_SERVER_HEAP_METER_H_

#include <atomic>
#include <cstdint>
#include <functional>

#include "absl/status/status.h"
#include "api/translator.h"

namespace tokendrop {

// Measures what a call's texts take as they are parsed. No estimate from their
// bytes can cover every shape. An ICU choice, for one, copies the sentence
// around it into each of its branches.
//
// For as long as it lives, it counts all that its thread gets from `new`. The
// work asks its CallContext all the time whether to go on, and each time the
// meter has the call's share made large enough. So a call that is too large
// ends while it is parsed, before any of it is decoded.
class HeapMeter {
 public:
  // Makes the call's share cover at least so many bytes, or says why it cannot.
  using Cover = std::function<absl::Status(int64_t bytes)>;

  // The translations are still to come. With them, the call will hold at most
  // so many times what it holds now, or so many times its peak so far.
  struct Growth {
    double of_now = 1;
    double of_peak = 1;
  };

  // `cover` is called on this thread. `call` must outlive this.
  HeapMeter(const CallContext& call, Growth growth, Cover cover);
  HeapMeter(const HeapMeter&) = delete;
  HeapMeter& operator=(const HeapMeter&) = delete;
  ~HeapMeter();

  // For the work. It is also cancelled once `cover` has failed.
  const CallContext& call() const { return call_; }

  // Nothing more is covered after this. For any thread.
  void Stop() { has_stopped_ = true; }

  // The error of `cover`, if there was one. It goes before the work's own.
  const absl::Status& status() const { return status_; }

  // For `new` and `delete`, with bytes that are negative for the second.
  static void Count(int64_t bytes);

 private:
  bool HasFailed();

  CallContext call_;
  Growth growth_;
  Cover cover_;
  int64_t bytes_ = 0;
  int64_t peak_ = 0;
  int64_t covered_ = 0;
  absl::Status status_;
  std::atomic<bool> has_failed_ = false;
  std::atomic<bool> has_stopped_ = false;
};

}  // namespace tokendrop

#endif  // TOKENDROP_SERVER_HEAP_METER_H_
