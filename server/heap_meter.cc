#include "server/heap_meter.h"

#include <malloc.h>

#include <algorithm>
#include <cstdlib>
#include <new>
#include <utility>

#include "absl/log/absl_check.h"

namespace tokendrop {
namespace {

constinit thread_local HeapMeter* meter_of_thread = nullptr;

void CountBlock(void* block, int sign) {
  if (meter_of_thread == nullptr || block == nullptr) return;
  const size_t bytes = malloc_usable_size(block) + sizeof(size_t);
  HeapMeter::Count(sign * static_cast<int64_t>(bytes));
}

}  // namespace

HeapMeter::HeapMeter(const CallContext& call, Growth growth, Cover cover)
    : call_{.deadline = call.deadline,
            .cancelled =
                [this, &call] {
                  return HasFailed() || (call.cancelled && call.cancelled());
                }},
      growth_(growth),
      cover_(std::move(cover)) {
  ABSL_CHECK(meter_of_thread == nullptr);
  meter_of_thread = this;
}

HeapMeter::~HeapMeter() { meter_of_thread = nullptr; }

void HeapMeter::Count(int64_t bytes) {
  HeapMeter& meter = *meter_of_thread;
  meter.bytes_ += bytes;
  meter.peak_ = std::max(meter.peak_, meter.bytes_);
}

bool HeapMeter::HasFailed() {
  if (meter_of_thread != this || has_failed_ || has_stopped_)
    return has_failed_;
  const auto needed = static_cast<int64_t>(
      std::max(growth_.of_now * static_cast<double>(bytes_),
               growth_.of_peak * static_cast<double>(peak_)));
  constexpr int64_t kStepBytes = 4096;
  if (needed > covered_ + kStepBytes) {
    covered_ = needed;
    status_ = cover_(needed);
    has_failed_ = !status_.ok();
  }
  return has_failed_;
}

}  // namespace tokendrop

// These take the place of the standard library's, whose forms for arrays and
// with no exception call them.
[[gnu::noinline]] void* operator new(size_t bytes) {
  void* block = std::malloc(std::max<size_t>(bytes, 1));
  if (block == nullptr) throw std::bad_alloc();
  tokendrop::CountBlock(block, 1);
  return block;
}

[[gnu::noinline]] void operator delete(void* block) noexcept {
  tokendrop::CountBlock(block, -1);
  std::free(block);
}

void operator delete(void* block, size_t /*bytes*/) noexcept {
  operator delete(block);
}
