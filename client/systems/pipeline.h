#ifndef TOKENDROP_CLIENT_SYSTEMS_PIPELINE_H_
#define TOKENDROP_CLIENT_SYSTEMS_PIPELINE_H_

#include <atomic>
#include <cstddef>
#include <deque>
#include <functional>
#include <future>
#include <utility>

#include "api/translator.h"
#include "base/status.h"

namespace tokendrop {

// Runs up to `width` calls at once, so that a server is never idle between two,
// and hands over their results in order. Calls still running when it is
// destroyed, as after an error, are cancelled.
template <typename T>
class Pipeline {
 public:
  using Work = std::function<absl::StatusOr<T>(const CallContext&)>;

  Pipeline(size_t width, std::function<absl::Status(T)> take)
      : width_(width), take_(std::move(take)) {}
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline() { abandoned_ = true; }

  absl::Status Add(Work work) {
    running_.push_back(std::async(
        std::launch::async, std::move(work),
        CallContext{.cancelled = [this] { return abandoned_.load(); }}));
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
  std::atomic<bool> abandoned_ = false;
  std::deque<std::future<absl::StatusOr<T>>> running_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_SYSTEMS_PIPELINE_H_
