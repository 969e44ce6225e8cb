#include "train/cli/stop_signals.h"

#include <csignal>

namespace tokendrop {
namespace {

volatile std::sig_atomic_t stop_asked = 0;
struct sigaction first_hang_up{};

// The loader calls what is in this section before any library's constructor.
[[gnu::used, gnu::section(".preinit_array")]] void (*const kRemember)() = [] {
  sigaction(SIGHUP, nullptr, &first_hang_up);
};

}  // namespace

void RestoreHangUp() { sigaction(SIGHUP, &first_hang_up, nullptr); }

void CatchStopSignals(bool second_kills) {
  struct sigaction action{};
  action.sa_handler = [](int) { stop_asked = 1; };
  action.sa_flags =
      static_cast<int>(SA_RESTART | (second_kills ? SA_RESETHAND : 0));
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  if (first_hang_up.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
}

bool StopAsked() { return stop_asked != 0; }

}  // namespace tokendrop
