#ifndef TOKENDROP_SERVER_CLI_SIGNALS_H_
#define TOKENDROP_SERVER_CLI_SIGNALS_H_

#include <chrono>
#include <csignal>
#include <future>
#include <utility>

namespace tokendrop {

// SIGHUP, SIGINT and SIGTERM, for the main thread to wait on. Shutting gRPC
// down from a handler would deadlock.
class Signals {
 public:
  // Threads started later inherit the mask, so make it before any.
  Signals();

  // Notes a signal that comes within `time`.
  void Wait(std::chrono::milliseconds time);

  // False if it was told to stop first.
  template <typename T>
  bool WaitFor(const std::future<T>& work) {
    while (!stopping_ && work.wait_for(std::chrono::milliseconds(20)) !=
                             std::future_status::ready)
      Wait({});
    return !stopping_;
  }

  bool stopping() const { return stopping_; }
  bool TakeReload() { return std::exchange(reload_, false); }

 private:
  sigset_t set_{};
  bool stopping_ = false;
  bool reload_ = false;
};

}  // namespace tokendrop

#endif  // TOKENDROP_SERVER_CLI_SIGNALS_H_
