#ifndef TOKENDROP_MODEL_BACKENDS_CUDA_KERNELS_ELEMENTWISE_H_
#define TOKENDROP_MODEL_BACKENDS_CUDA_KERNELS_ELEMENTWISE_H_

#include "model/backends/cuda/kernels/kernel.h"

// The kernels in which each thread works alone, on one pack.
namespace tokendrop::gpu {

struct Elementwise {
  static constexpr int kThreads = 128;
  using Shared = NoSharedMemory;

  template <typename Block>
  TD_DEVICE static int64_t PackOf(const Block& block) {
    return int64_t{block.index()} * kThreads + block.thread();
  }
};

template <typename T>
struct ConvertKernel : Elementwise {
  static int Blocks(const Convert& job) {
    return BlocksFor(job.count / kPack, kThreads);
  }

  template <typename Block>
  TD_DEVICE static void Run(const Convert& job, Block& block, Shared&) {
    const int64_t at = PackOf(block);
    if (at * kPack < job.count)
      Save(Round<T>(Load<float>(job.from, at)), job.to, at);
  }
};

template <typename T>
struct EmbedKernel : Elementwise {
  static int Blocks(const Embed& job) {
    return BlocksFor(int64_t{job.count} * job.width / kPack, kThreads);
  }

  template <typename Block>
  TD_DEVICE static void Run(const Embed& job, Block& block, Shared&) {
    const int64_t packs = job.width / kPack;
    const int64_t at = PackOf(block);
    if (at >= job.count * packs) return;
    const Row& row = job.rows[at / packs];
    const int64_t column = at % packs;
    Pack<float> x = Load<float>(job.positions, row.position * packs + column);
    if (row.id >= 0) {
      const Pack<T> word = Load<T>(job.table, row.id * packs + column);
      TD_UNROLL
      for (int i = 0; i < kPack; ++i) x.values[i] += word[i] * job.scale;
    }
    Save(x, job.residual, at);
    Save(Round<T>(x), job.out, at);
  }
};

template <typename T>
struct ActivateKernel : Elementwise {
  static int Blocks(const Activate& job) {
    return BlocksFor(job.count / kPack, kThreads);
  }

  template <typename Block>
  TD_DEVICE static void Run(const Activate& job, Block& block, Shared&) {
    const int64_t at = PackOf(block);
    if (at * kPack >= job.count) return;
    const Pack<T> x = Load<T>(job.values, at);
    Pack<float> y;
    TD_UNROLL
    for (int i = 0; i < kPack; ++i) y.values[i] = Apply(job.kind, x[i]);
    Save(Round<T>(y), job.values, at);
  }

 private:
  TD_DEVICE static float Apply(Activate::Kind kind, float x) {
    constexpr float kRootOfHalf = 0.70710678F;
    if (kind == Activate::Kind::kGelu)
      return x * (1 + erff(x * kRootOfHalf)) / 2;
    // Both others are x times the logistic function of something.
    const float logit = kind == Activate::Kind::kSwish
                            ? x
                            : x * (1.595769122F + 0.0713548163F * x * x);
    return x / (1 + exp2f(-kLog2OfE * logit));
  }
};

template <typename T>
struct GateKernel : Elementwise {
  static int Blocks(const Gate& job) {
    return BlocksFor(job.count / kPack, kThreads);
  }

  template <typename Block>
  TD_DEVICE static void Run(const Gate& job, Block& block, Shared&) {
    const int64_t at = PackOf(block);
    if (at * kPack >= job.count) return;
    const Pack<T> x = Load<T>(job.x, at);
    const Pack<T> gate = Load<T>(job.gate, at);
    Pack<float> y;
    TD_UNROLL
    for (int i = 0; i < kPack; ++i) y.values[i] = x[i] * gate[i];
    Save(Round<T>(y), job.out, at);
  }
};

template <typename T>
struct StoreKernel : Elementwise {
  static int Blocks(const Store& job) {
    return BlocksFor(int64_t{job.count} * job.width / kPack, kThreads);
  }

  template <typename Block>
  TD_DEVICE static void Run(const Store& job, Block& block, Shared&) {
    const int64_t packs = job.width / kPack;
    const int64_t at = PackOf(block);
    if (at >= job.count * packs) return;
    const int32_t slot = job.rows[at / packs].slot;
    if (slot >= 0)
      Save(Load<T>(job.keys, at), job.cache, slot * packs + at % packs);
  }
};

}  // namespace tokendrop::gpu

#endif  // TOKENDROP_MODEL_BACKENDS_CUDA_KERNELS_ELEMENTWISE_H_
