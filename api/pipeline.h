#ifndef TOKENDROP_API_PIPELINE_H_
#define TOKENDROP_API_PIPELINE_H_

#include <atomic>
#include <cstddef>
#include <deque>
#include <functional>
#include <future>
#include <utility>

#include "api/translator.h"
#include "base/status.h"

namespace tokendrop {

// Runs up to `width` calls at once, so that a system is never idle between two,
// and hands over their results in order. Calls still running when it is
// destroyed, as after an error, are cancelled.
template <typename T>
class Pipeline {
 public:
  using Work = std::function<absl::StatusOr<T>(const CallContext&)>;

  // Each call gives up when `call` does.
  Pipeline(size_t width, std::function<absl::Status(T)> take, CallContext call)
      : width_(width), take_(std::move(take)), call_(std::move(call)) {}
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline() { abandoned_ = true; }

  absl::Status Add(Work work) {
    const auto cancelled = [this] {
      return abandoned_ || (call_.cancelled && call_.cancelled());
    };
    // One at a time needs no thread.
    running_.push_back(
        std::async(width_ > 1 ? std::launch::async : std::launch::deferred,
                   std::move(work), CallContext{call_.deadline, cancelled}));
    return DrainTo(width_ - 1);
  }

  absl::Status Drain() { return DrainTo(0); }

 private:
  absl::Status DrainTo(size_t count) {
    while (running_.size() > count) {
      absl::StatusOr<T> result = running_.front().get();
      running_.pop_front();
      TD_RETURN_IF_ERROR(result.ok() ? take_(*std::move(result))
                                     : result.status());
    }
    return absl::OkStatus();
  }

  size_t width_;
  std::function<absl::Status(T)> take_;
  CallContext call_;
  std::atomic<bool> abandoned_ = false;
  std::deque<std::future<absl::StatusOr<T>>> running_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_API_PIPELINE_H_
