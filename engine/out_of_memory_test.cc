// A program of its own, as it replaces the allocator.

#include <dlfcn.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <future>
#include <new>

#include "engine/scheduler.h"
#include "testing/support/copy_model.h"

namespace {

thread_local bool is_worker = false;

// A worker's allocations count this down, and fail while it is from 0 to
// 1 - `failures`.
std::atomic<int64_t> allowed = INT64_MAX;
std::atomic<int64_t> failures = 0;

// These cannot survive a failure, so a worker makes room for them first.
bool IsInProtobuf(const void* code) {
  Dl_info place;
  return dladdr(code, &place) != 0 &&
         (std::strstr(place.dli_fname, "libprotobuf") != nullptr ||
          std::strstr(place.dli_fname, "libsentencepiece") != nullptr);
}

}  // namespace

void* operator new(size_t size) {
  if (is_worker) {
    const int64_t left = allowed--;
    if (left <= 0 && left > -failures &&
        !IsInProtobuf(__builtin_return_address(0)))
      throw std::bad_alloc();
  }
  void* memory = std::malloc(size);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t) noexcept { std::free(memory); }

namespace tokendrop {
namespace {

TEST(OutOfMemoryTest, WhereverAWorkerRunsOutACallFailsAndTheNextIsServed) {
  const auto model = CopyModel([](const auto&) {
    is_worker = true;
    return absl::OkStatus();
  });
  Scheduler scheduler({.limits = {.max_wait = absl::Seconds(1)}});
  const std::vector<std::string> texts = {"A dog runs.", "Hi, %s."};
  TranslateOptions options;
  options.text.glossary = {{"dog", "Hund"}};  // For a second search.
  const auto translate = [&] {
    const auto answer = std::make_shared<std::promise<Scheduler::Result>>();
    std::future<Scheduler::Result> future = answer->get_future();
    scheduler.Submit({model}, texts, options, {},
                     [answer](Scheduler::Result result) {
                       answer->set_value(std::move(result));
                     });
    return future.get();
  };
  const std::vector<Translation> expected = Must(translate());
  allowed = INT64_MAX;
  Must(translate());
  const int64_t allocations = INT64_MAX - allowed;

  for (const int64_t count : {int64_t{1}, INT64_MAX}) {
    int64_t failed = 0;
    for (int64_t first = 0; first < allocations; ++first) {
      allowed = first;
      failures = count;
      const Scheduler::Result result = translate();
      failures = 0;
      if (result.ok()) {
        ASSERT_EQ(*result, expected) << first;
      } else {
        ASSERT_EQ(Outcome(result), "RESOURCE_EXHAUSTED: out of memory");
        ++failed;
      }
    }
    EXPECT_GT(failed, allocations / 4);
    EXPECT_EQ(Must(translate()), expected);
  }
}

}  // namespace
}  // namespace tokendrop
