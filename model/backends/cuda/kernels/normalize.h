#ifndef TOKENDROP_MODEL_BACKENDS_CUDA_KERNELS_NORMALIZE_H_
#define TOKENDROP_MODEL_BACKENDS_CUDA_KERNELS_NORMALIZE_H_

#include "model/backends/cuda/kernels/kernel.h"

namespace tokendrop::gpu {

// A warp takes a row, and each thread holds up to kPacks packs of it.
template <typename T, int kPacks>
struct NormalizeKernel {
  static constexpr int kThreads = 128;
  using Shared = NoSharedMemory;

  static int Blocks(const AddAndNormalize& job) {
    return BlocksFor(job.count, kThreads / kWarp);
  }

  template <typename Block>
  TD_DEVICE static void Run(const AddAndNormalize& job, Block& block, Shared&) {
    const int row = block.index() * (kThreads / kWarp) + block.thread() / kWarp;
    if (row >= job.count) return;
    const int packs = job.width / kPack;
    const int lane = block.thread() % kWarp;
    const int64_t first = int64_t{row} * packs;
    const auto width = static_cast<float>(job.width);

    Pack<float> x[kPacks] = {};
    float sum = 0;
    TD_UNROLL
    for (int p = 0; p < kPacks; ++p) {
      if (lane + p * kWarp < packs) x[p] = Sum(job, first + lane + p * kWarp);
      TD_UNROLL
      for (int i = 0; i < kPack; ++i) sum += x[p][i];
    }
    const float mean = job.rms ? 0 : block.WarpSum(sum) / width;

    float squares = 0;
    TD_UNROLL
    for (int p = 0; p < kPacks; ++p) {
      if (lane + p * kWarp >= packs) continue;
      TD_UNROLL
      for (int i = 0; i < kPack; ++i)
        squares += (x[p][i] - mean) * (x[p][i] - mean);
    }
    const float scale = 1 / sqrtf(block.WarpSum(squares) / width + job.epsilon);

    TD_UNROLL
    for (int p = 0; p < kPacks; ++p) {
      const int column = lane + p * kWarp;
      if (column >= packs) continue;
      const Pack<float> weight = Load<float>(job.weight, column);
      Pack<float> y = Load<float>(job.bias, column);
      TD_UNROLL
      for (int i = 0; i < kPack; ++i)
        y.values[i] += (x[p][i] - mean) * scale * weight[i];
      Save(Round<T>(y), job.out, first + column);
      if (job.post_norm) {
        Save(y, job.residual, first + column);
      } else {
        Save(x[p], job.residual, first + column);
      }
    }
  }

 private:
  TD_DEVICE static Pack<float> Sum(const AddAndNormalize& job, int64_t at) {
    Pack<float> x = Load<float>(job.residual, at);
    if (job.addend == nullptr) return x;
    const Pack<T> addend = Load<T>(job.addend, at);
    TD_UNROLL
    for (int i = 0; i < kPack; ++i) x.values[i] += addend[i];
    return x;
  }
};

}  // namespace tokendrop::gpu

#endif  // TOKENDROP_MODEL_BACKENDS_CUDA_KERNELS_NORMALIZE_H_
