#ifndef TOKENDROP_TESTING_SUPPORT_EMULATED_BLOCK_H_
#define TOKENDROP_TESTING_SUPPORT_EMULATED_BLOCK_H_

#include <ucontext.h>

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>
#include <vector>

#include "absl/functional/function_ref.h"

namespace tokendrop::gpu {

// A block of CUDA threads on one CPU thread, for the kernels of kernel.h. Each
// is a fiber that runs until it must wait for others, so a missing barrier
// shows as a stale value. A barrier that can never open throws.
class EmulatedBlock {
 public:
  // Calls `work` for each of `threads` threads of block `index`.
  void Run(int index, int threads, absl::FunctionRef<void()> work);

  // The same, but faster, for threads that never wait.
  void RunInTurn(int index, int threads, absl::FunctionRef<void()> work);

  int index() const { return index_; }
  int thread() const { return thread_; }
  void Sync() { Await(block_, static_cast<int>(fibers_.size())); }
  void SyncWarp() { Await(warps_[thread_ / kLanes].barrier, kLanes); }

  float ShuffleXor(float x, int mask) {
    return static_cast<float>(Exchange(x)[(thread_ % kLanes) ^ mask]);
  }
  float WarpSum(float x) {
    const Lanes& all = Exchange(x);
    return static_cast<float>(std::reduce(all.begin(), all.end()));
  }
  float WarpMax(float x) {
    return static_cast<float>(std::ranges::max(Exchange(x)));
  }
  int WarpMin(int x) { return static_cast<int>(std::ranges::min(Exchange(x))); }

 private:
  static constexpr int kLanes = 32;
  using Lanes = std::array<double, kLanes>;

  struct Barrier {
    int waiting = 0;
    int openings = 0;
  };
  struct Warp {
    Barrier barrier;
    // Used in turn, as a lane may write again before another has read.
    std::array<Lanes, 2> values = {};
  };
  struct Fiber {
    ucontext_t context = {};
    std::vector<char> stack = std::vector<char>(32 << 10);
    bool done = false;
  };

  static void Enter();
  void Await(Barrier& barrier, int count);
  const Lanes& Exchange(double x);

  int index_ = 0;
  int thread_ = 0;
  bool progressed_ = false;
  std::function<void()> work_;
  ucontext_t scheduler_ = {};
  std::vector<Fiber> fibers_;
  std::vector<Warp> warps_;
  Barrier block_;
};

}  // namespace tokendrop::gpu

#endif  // TOKENDROP_TESTING_SUPPORT_EMULATED_BLOCK_H_
