// machine-peak THREADS: prints, as JSON, the multiply-adds a second that so
// many threads reach on registers alone, in fp32 and in int8, and the bytes a
// second that they read from memory.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <iostream>
#include <thread>
#include <vector>

#include "model/backends/cpu/pages.h"
#include "model/backends/cpu/simd/amx.h"
#include "model/backends/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bench/machine_peak.cc"
#include <hwy/foreach_target.h>

#include "model/backends/cpu/simd/math.h"

HWY_BEFORE_NAMESPACE();
namespace tokendrop::simd::HWY_NAMESPACE {
namespace {

// Hides a value from the compiler, which could otherwise work the loop out.
template <typename V>
HWY_INLINE void Hide(V& value) {
#if HWY_ARCH_ARM
  asm volatile("" : "+w"(value.raw));
#else
  asm volatile("" : "+v"(value.raw));
#endif
}

// Runs so many independent sums that none waits for its last step.
template <typename V, typename Step>
HWY_INLINE double Repeat(V zero, Step step) {
  constexpr int kSums = 12;
  constexpr int kRounds = 10'000'000;
  V sums[kSums];
  for (V& sum : sums) sum = zero;
  for (int round = 0; round < kRounds; ++round) {
    HWY_UNROLL(12)
    for (V& sum : sums) {
      sum = step(sum);
      Hide(sum);
    }
  }
  return 1.0 * kRounds * kSums * kLanes;
}

double MultiplyFloats() {
  Vector x = Set(0);
  Hide(x);
  return Repeat(x, [&](Vector sum) HWY_ATTR { return hn::MulAdd(x, x, sum); });
}

double MultiplyBytes() {
  constexpr hn::Repartition<int16_t, Tag> kHalfTag;
  auto x = hn::Zero(hn::Repartition<uint8_t, Tag>());
  auto w = hn::Zero(hn::Repartition<int8_t, Tag>());
  return 4 * Repeat(hn::Zero(kIntTag), [&](auto sum) HWY_ATTR {
           Hide(x);
           Hide(w);
           // Without VNNI, the best is to sum in 16 bits.
           if constexpr (HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3) {
             return hn::BitCast(
                 kIntTag, hn::Add(hn::BitCast(kHalfTag, sum),
                                  hn::SatWidenMulPairwiseAdd(kHalfTag, x, w)));
           } else {
             return hn::SumOfMulQuadAccumulate(kIntTag, x, w, sum);
           }
         });
}

double ReadMemory() {
  constexpr size_t kCount = 128 << 20;
  constexpr size_t kStreams = 4;
  static const Pages memory = [] {
    Pages pages;
    pages.Reserve(kCount * sizeof(float));
    std::fill_n(pages.data<float>(), kCount, 1);
    return pages;
  }();
  // Each call starts elsewhere, so that no thread finds another's data cached.
  static std::atomic<size_t> calls = 0;
  constexpr size_t kPart = kCount / kStreams;
  const size_t start = calls++ * (kPart / 16 * 7);
  for (size_t i = 0; i < kPart; i += kLanes) {
    for (size_t stream = 0; stream < kStreams; ++stream) {
      Vector value =
          Load(memory.data<float>() + stream * kPart + (start + i) % kPart);
      Hide(value);
    }
  }
  return kCount * sizeof(float);
}

}  // namespace
}  // namespace tokendrop::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tokendrop::simd {
namespace {

HWY_EXPORT(MultiplyFloats);
HWY_EXPORT(MultiplyBytes);
HWY_EXPORT(ReadMemory);

// On data that stays in the first-level cache.
double MultiplyTiles() {
  constexpr size_t kDepth = 512;
  constexpr int kRounds = 100'000;
  alignas(64) static const uint8_t x[Amx::kRows * kDepth] = {};
  alignas(64) static const int8_t weights[kDepth * Amx::kColumns] = {};
  Amx amx;
  for (int round = 0; round < kRounds; ++round) {
    amx.Multiply({.x = x,
                  .x_stride = Amx::kDepthUnit,
                  .rows = Amx::kRows,
                  .weights = weights,
                  .depth = kDepth});
  }
  return 1.0 * kRounds * Amx::kRows * Amx::kColumns * kDepth;
}

// `work` gives the amount that it did.
double BestRate(int threads, double (*work)()) {
  const double amount = work();
  double best = 0;
  for (int trial = 0; trial < 10; ++trial) {
    const auto start = std::chrono::steady_clock::now();
    std::vector<std::jthread> running(threads);
    for (std::jthread& thread : running) thread = std::jthread(work);
    running.clear();
    const std::chrono::duration<double> took =
        std::chrono::steady_clock::now() - start;
    best = std::max(best, threads * amount / took.count());
  }
  return best;
}

void PrintPeaks(int threads) {
  std::cout << R"({"fp32": )"
            << BestRate(threads, HWY_DYNAMIC_POINTER(MultiplyFloats))
            << R"(, "int8": )"
            << BestRate(threads, Amx::Available()
                                     ? MultiplyTiles
                                     : HWY_DYNAMIC_POINTER(MultiplyBytes))
            << R"(, "bytes": )"
            << BestRate(threads, HWY_DYNAMIC_POINTER(ReadMemory)) << "}\n";
}

}  // namespace
}  // namespace tokendrop::simd

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  tokendrop::simd::PrintPeaks(std::stoi(argv[1]));
}
#endif  // HWY_ONCE
