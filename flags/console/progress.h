#ifndef TOKENDROP_FLAGS_CONSOLE_PROGRESS_H_
#define TOKENDROP_FLAGS_CONSOLE_PROGRESS_H_

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace indicators {
class ProgressBar;
}

namespace tokendrop {

// Prints one line on standard error, with control codes spelled out.
void Note(std::string_view message);
void Warn(std::string_view message);

// Shows how far long work has come, on standard error: a bar with rate and time
// left on a terminal, and a line now and then elsewhere. Quick work shows
// nothing. Not thread-safe.
class Progress {
 public:
  // `unit` is a plural noun. `done` counts work finished by an earlier run.
  Progress(std::string label, std::string unit, int64_t done = 0);
  ~Progress();

  // A `total` of 0 means that it is unknown.
  void Update(int64_t done, int64_t total, std::string_view detail = "");

 private:
  using Clock = std::chrono::steady_clock;

  std::string label_;
  std::string unit_;
  int64_t done_at_start_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_shown_ = start_;
  std::unique_ptr<indicators::ProgressBar> bar_;  // Null unless on a terminal.
};

}  // namespace tokendrop

#endif  // TOKENDROP_FLAGS_CONSOLE_PROGRESS_H_
