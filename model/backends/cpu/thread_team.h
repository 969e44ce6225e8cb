#ifndef TOKENDROP_MODEL_BACKENDS_CPU_THREAD_TEAM_H_
#define TOKENDROP_MODEL_BACKENDS_CPU_THREAD_TEAM_H_

#include <atomic>
#include <optional>
#include <thread>
#include <vector>

#include "absl/functional/function_ref.h"

namespace tokendrop {

// Lends the cores of idle workers to one that works alone, so that a single
// sentence is translated sooner. While several work, each has its own core.
class ThreadTeam {
 public:
  // A layer is too small to be worth cutting into more parts than this.
  static constexpr int kMostParts = 8;

  // Counts the thread that makes it as a worker of `team` that has work.
  class Seat {
   public:
    explicit Seat(ThreadTeam& team);
    Seat(const Seat&) = delete;
    Seat& operator=(const Seat&) = delete;
    ~Seat();
  };

  explicit ThreadTeam(int workers);
  ~ThreadTeam();

  // How many parts the calling thread could have worked on at once just now: 1
  // unless it has the only Seat of its team.
  static int Width();

  // Calls `work` for each part from 0 to `parts` - 1 and waits for all of them.
  // It does itself those that no helper takes. `work` must not throw.
  static void Run(int parts, absl::FunctionRef<void(int part)> work);

 private:
  void Help();
  bool TakePart();

  std::atomic<int> seats_ = 0;
  std::atomic<bool> lent_ = false;

  // Set before `untaken_` rises, and read only by who has lowered it.
  std::optional<absl::FunctionRef<void(int)>> work_;
  int parts_ = 0;

  std::atomic<int> untaken_ = 0;  // Negative tells the helpers to end.
  std::atomic<int> unfinished_ = 0;
  std::vector<std::jthread> helpers_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_BACKENDS_CPU_THREAD_TEAM_H_
