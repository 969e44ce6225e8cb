// A program of its own, as it replaces the allocator.

#include <cstdlib>
#include <new>

#include "model/backends/cpu/cpu_decoders.h"
#include "model/checkpoint/checkpoint.h"
#include "model/open.h"
#include "testing/support/copy_model.h"

namespace {
int allocations = 0;
}

void* operator new(size_t size) {
  ++allocations;
  void* memory = std::malloc(size);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t) noexcept { std::free(memory); }

namespace tokendrop {
namespace {

TEST(StepAllocationTest, OnlyASentencesArrivalAllocates) {
  const LazyCheckpoint checkpoint = Must(OpenCheckpoint(kBundledModel));
  const Tokenizer& tokenizer = *checkpoint.info.vocabularies.source;
  std::vector<TokenId> source =
      tokenizer.Encode("Two men in red hats are sitting on a long bench.");
  source.push_back(tokenizer.special().end);
  for (const Precision precision : {Precision::kFp32, Precision::kInt8}) {
    SearchBatch batch(Must(PrepareCpuDecoders(checkpoint.info.config,
                                              checkpoint.read, precision)),
                      {tokenizer.special()});
    for (const bool warm : {false, true}) {
      batch.Add({.source = source,
                 .beam = {.search = {.beam = 4,
                                     .n_best = 2,
                                     .max_length = 50,
                                     .no_repeat_ngram = 2}},
                 .done = [](const auto&) {}});
      batch.Step();
      allocations = 0;
      int steps = 0;
      for (; !batch.empty(); ++steps) batch.Step();
      EXPECT_EQ(allocations == 0, warm) << allocations;
      EXPECT_GT(steps, 10);
    }
  }
}

}  // namespace
}  // namespace tokendrop
