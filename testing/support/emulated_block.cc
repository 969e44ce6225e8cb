#include "testing/support/emulated_block.h"

#include <stdexcept>

namespace tokendrop::gpu {
namespace {

thread_local EmulatedBlock* running = nullptr;

}  // namespace

void EmulatedBlock::Enter() {
  running->work_();
  running->fibers_[running->thread_].done = true;
  running->progressed_ = true;
}

void EmulatedBlock::Run(int index, int threads,
                        absl::FunctionRef<void()> work) {
  running = this;
  index_ = index;
  work_ = work;
  block_ = {};
  warps_.assign(threads / kLanes, {});
  fibers_.resize(threads);
  for (Fiber& fiber : fibers_) {
    getcontext(&fiber.context);
    fiber.context.uc_stack = {.ss_sp = fiber.stack.data(),
                              .ss_size = fiber.stack.size()};
    fiber.context.uc_link = &scheduler_;
    makecontext(&fiber.context, Enter, 0);
    fiber.done = false;
  }
  while (!std::ranges::all_of(fibers_, &Fiber::done)) {
    progressed_ = false;
    for (thread_ = 0; thread_ < threads; ++thread_) {
      Fiber& fiber = fibers_[thread_];
      if (!fiber.done) swapcontext(&scheduler_, &fiber.context);
    }
    if (!progressed_) throw std::logic_error("a barrier never opens");
  }
}

void EmulatedBlock::RunInTurn(int index, int threads,
                              absl::FunctionRef<void()> work) {
  index_ = index;
  for (thread_ = 0; thread_ < threads; ++thread_) work();
}

void EmulatedBlock::Await(Barrier& barrier, int count) {
  progressed_ = true;
  const int before = barrier.openings;
  if (++barrier.waiting == count) barrier = {.openings = before + 1};
  while (barrier.openings == before)
    swapcontext(&fibers_[thread_].context, &scheduler_);
}

const EmulatedBlock::Lanes& EmulatedBlock::Exchange(double x) {
  Warp& warp = warps_[thread_ / kLanes];
  Lanes& values = warp.values[warp.barrier.openings % 2];
  values[thread_ % kLanes] = x;
  SyncWarp();
  return values;
}

}  // namespace tokendrop::gpu
