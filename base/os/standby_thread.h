#ifndef TOKENDROP_BASE_OS_STANDBY_THREAD_H_
#define TOKENDROP_BASE_OS_STANDBY_THREAD_H_

#include <functional>
#include <future>
#include <utility>

namespace tokendrop {

// A thread that starts now and gets its work later, for work that must not fail
// when the process has run out of memory or threads.
class StandbyThread {
 public:
  StandbyThread()
      : done_(std::async(
            std::launch::async,
            [work = work_.get_future()]() mutable { work.get()(); })) {}

  StandbyThread(const StandbyThread&) = delete;
  StandbyThread& operator=(const StandbyThread&) = delete;

  ~StandbyThread() {
    if (done_.valid()) work_.set_value([] {});
  }

  // Call it at most once. As with std::async, the result's destructor waits.
  [[nodiscard]] std::future<void> Run(std::function<void()> work) {
    work_.set_value(std::move(work));
    return std::move(done_);
  }

 private:
  std::promise<std::function<void()>> work_;
  std::future<void> done_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_BASE_OS_STANDBY_THREAD_H_
