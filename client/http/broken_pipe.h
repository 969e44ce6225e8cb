#ifndef TOKENDROP_CLIENT_HTTP_BROKEN_PIPE_H_
#define TOKENDROP_CLIENT_HTTP_BROKEN_PIPE_H_

#include <csignal>
#include <ctime>

namespace tokendrop {

// While one exists, this thread's writes to a reader that has gone fail with
// EPIPE, and do not kill the program.
class BrokenPipeGuard {
 public:
  BrokenPipeGuard() {
    sigemptyset(&broken_pipe_);
    sigaddset(&broken_pipe_, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe_, &before_);
  }
  BrokenPipeGuard(const BrokenPipeGuard&) = delete;
  BrokenPipeGuard& operator=(const BrokenPipeGuard&) = delete;

  ~BrokenPipeGuard() {
    const timespec no_wait{};
    sigtimedwait(&broken_pipe_, nullptr, &no_wait);
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }

 private:
  sigset_t broken_pipe_{};
  sigset_t before_{};
};

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_HTTP_BROKEN_PIPE_H_
