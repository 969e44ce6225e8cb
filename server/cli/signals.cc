#include "server/cli/signals.h"

#include "absl/time/time.h"

namespace tokendrop {

Signals::Signals() {
  sigemptyset(&set_);
  for (const int number : {SIGHUP, SIGINT, SIGTERM}) sigaddset(&set_, number);
  pthread_sigmask(SIG_BLOCK, &set_, nullptr);
  // A log that nobody reads any more must not end the server.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
}

void Signals::Wait(std::chrono::milliseconds time) {
  const timespec limit = absl::ToTimespec(absl::FromChrono(time));
  const int number = sigtimedwait(&set_, nullptr, &limit);
  stopping_ = stopping_ || number == SIGINT || number == SIGTERM;
  reload_ = reload_ || number == SIGHUP;
}

}  // namespace tokendrop
