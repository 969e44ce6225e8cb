#ifndef TOKENDROP_MODEL_BACKENDS_CUDA_KERNELS_CHOOSE_H_
#define TOKENDROP_MODEL_BACKENDS_CUDA_KERNELS_CHOOSE_H_

#include "model/backends/cuda/kernels/kernel.h"

namespace tokendrop::gpu {

// A block takes a row, and thread t takes its packs t, t + kThreads, and so on:
// its share. One pass gives the softmax's sum and the best logit of each share.
// For each choice, the first warp then reads only the share that holds it.
template <typename T>
struct ChooseKernel {
  static constexpr int kThreads = 256;

  struct Shared {
    float best[kThreads];  // Of each share, without the logits already taken.
    float tops[kThreads / kWarp];  // Each warp's PowerSum.
    float sums[kThreads / kWarp];
  };

  static int Blocks(const Choose& job) { return job.count; }

  template <typename Block>
  TD_DEVICE static void Run(const Choose& job, Block& block, Shared& shared) {
    const Row& row = job.rows[block.index()];
    const int count = row.candidates;
    if (count == 0) return;
    T* logits =
        static_cast<T*>(job.logits) + int64_t{block.index()} * job.width;
    const int packs = job.width / kPack;
    const int thread = block.thread();

    PowerSum total = TakeBanned(job, row, thread, logits);
    block.Sync();
    shared.best[thread] = Scan(logits, packs, thread, total);
    total = WarpTotal(block, total);
    if (thread % kWarp == 0) {
      shared.tops[thread / kWarp] = total.top;
      shared.sums[thread / kWarp] = total.sum;
    }
    block.Sync();
    if (thread >= kWarp) return;

    total = WarpTotal(block,
                      thread < kThreads / kWarp
                          ? PowerSum{shared.tops[thread], shared.sums[thread]}
                          : PowerSum{});
    const float log_sum = (total.top + log2f(total.sum)) / kLog2OfE;
    Choice* out = job.out + int64_t{block.index()} * count;
    const bool has_wanted = row.wanted >= 0;
    if (has_wanted && thread == 0) {
      out[count - 1] = {row.wanted,
                        static_cast<float>(logits[row.wanted]) - log_sum};
    }
    for (int i = 0; i < count - (has_wanted ? 1 : 0); ++i) {
      const Choice best = TakeBest(block, shared, logits, packs);
      if (thread == 0) out[i] = {best.id, best.log_probability - log_sum};
    }
  }

 private:
  static constexpr int kNone = INT32_MAX;

  // A thread loads this many packs before it uses any, so the waits overlap.
  static constexpr int kAtOnce = 4;

  // Banned ids keep their part in the softmax's sum, and leave the logits.
  TD_DEVICE static PowerSum TakeBanned(const Choose& job, const Row& row,
                                       int thread, T* logits) {
    const auto* ids = reinterpret_cast<const int32_t*>(job.rows);
    PowerSum total;
    for (int i = row.banned.begin + thread; i < row.banned.end; i += kThreads) {
      if (i > row.banned.begin && ids[i] == ids[i - 1]) continue;
      const float exponent = static_cast<float>(logits[ids[i]]) * kLog2OfE;
      total.Raise(exponent);
      total.Add(exponent);
      logits[ids[i]] = static_cast<T>(kMinusInfinity);
    }
    return total;
  }

  // Adds a share to `total`, and gives its best logit.
  TD_DEVICE static float Scan(const T* logits, int packs, int share,
                              PowerSum& total) {
    float best = kMinusInfinity;
    for (int first = share; first < packs; first += kAtOnce * kThreads) {
      Pack<T> x[kAtOnce];
      TD_UNROLL
      for (int p = 0; p < kAtOnce; ++p) {
        const int at = first + p * kThreads;
        x[p] = Load<T>(logits, at < packs ? at : first);
      }
      TD_UNROLL
      for (int p = 0; p < kAtOnce; ++p) {
        if (first + p * kThreads >= packs) continue;
        TD_UNROLL
        for (int i = 0; i < kPack; ++i) best = fmaxf(best, x[p][i]);
        total.Raise(best * kLog2OfE);
        TD_UNROLL
        for (int i = 0; i < kPack; ++i) total.Add(x[p][i] * kLog2OfE);
      }
    }
    return best;
  }

  template <typename Block>
  TD_DEVICE static PowerSum WarpTotal(Block& block, PowerSum own) {
    own.Raise(block.WarpMax(own.top));
    return {own.top, block.WarpSum(own.sum)};
  }

  // Gives the best logit that is left, with its id, and takes it out.
  template <typename Block>
  TD_DEVICE static Choice TakeBest(Block& block, Shared& shared, T* logits,
                                   int packs) {
    const int lane = block.thread();
    int share = lane;
    TD_UNROLL
    for (int other = lane + kWarp; other < lane + kThreads; other += kWarp) {
      if (shared.best[other] > shared.best[share]) share = other;
    }
    const float own = shared.best[share];
    const float best = block.WarpMax(own);
    if (best == kMinusInfinity) return {0, best};
    share = block.WarpMin(own == best ? share : kNone);

    int found = kNone;
    float rest = kMinusInfinity;
    for (int at = share + lane * kThreads; at < packs; at += kWarp * kThreads) {
      const Pack<T> x = Load<T>(logits, at);
      TD_UNROLL
      for (int i = 0; i < kPack; ++i) {
        if (found == kNone && x[i] == best) {
          found = at * kPack + i;
        } else {
          rest = fmaxf(rest, x[i]);
        }
      }
    }
    const int id = block.WarpMin(found);
    // Another thread may have found a tie, which stays.
    rest = block.WarpMax(found == kNone || found == id ? rest : best);
    block.SyncWarp();
    if (found == id) {
      logits[id] = static_cast<T>(kMinusInfinity);
      shared.best[share] = rest;
    }
    block.SyncWarp();
    return {id, best};
  }
};

}  // namespace tokendrop::gpu

#endif  // TOKENDROP_MODEL_BACKENDS_CUDA_KERNELS_CHOOSE_H_
