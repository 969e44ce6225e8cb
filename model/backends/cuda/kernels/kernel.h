#ifndef TOKENDROP_MODEL_BACKENDS_CUDA_KERNELS_KERNEL_H_
#define TOKENDROP_MODEL_BACKENDS_CUDA_KERNELS_KERNEL_H_

#include <cmath>
#include <cstdint>

#include "model/backends/cuda/launch.h"

// What the kernels share. They are plain C++, so that tests run this very code
// on a CPU. A kernel is a struct with:
//
//   kThreads                    the threads in a block
//   Shared                      the block's shared memory
//   Blocks(launch)              how many blocks there are
//   Run(launch, block, shared)  the work of one thread
//
// `block` gives that thread its `index()` among the blocks and its `thread()`
// within one. All threads of a block call `Sync()` together. All of a warp call
// `SyncWarp()`, `ShuffleXor(x, mask)`, `WarpSum(x)`, `WarpMax(x)` and
// `WarpMin(i)` together, and each gets the result.
#ifdef __CUDACC__
#define TD_DEVICE __device__ __forceinline__
#define TD_UNROLL _Pragma("unroll")
#else
#define TD_DEVICE inline
#define TD_UNROLL
#endif

namespace tokendrop::gpu {

inline constexpr int kWarp = 32;
inline constexpr float kMinusInfinity = -INFINITY;
inline constexpr float kLog2OfE = 1.4426950408889634F;

struct NoSharedMemory {};

inline int BlocksFor(int64_t items, int per_block) {
  return static_cast<int>((items + per_block - 1) / per_block);
}

// The alignment makes a copy of it one 16-byte access, or two for floats.
template <typename T>
struct alignas(16) Pack {
  T values[kPack];

  TD_DEVICE float operator[](int i) const {
    return static_cast<float>(values[i]);
  }
};

// Pack number `index` of an array of T.
template <typename T>
TD_DEVICE Pack<T> Load(const void* array, int64_t index) {
  return static_cast<const Pack<T>*>(array)[index];
}

template <typename T>
TD_DEVICE void Save(const Pack<T>& pack, void* array, int64_t index) {
  static_cast<Pack<T>*>(array)[index] = pack;
}

template <typename T>
TD_DEVICE Pack<T> Round(const Pack<float>& exact) {
  Pack<T> pack;
  TD_UNROLL
  for (int i = 0; i < kPack; ++i) pack.values[i] = static_cast<T>(exact[i]);
  return pack;
}

// A sum of powers of two that cannot overflow: `sum` * 2^`top`.
struct PowerSum {
  // Finite, so that no difference with it is a NaN.
  float top = -1e30F;
  float sum = 0;

  // Makes room for exponents up to `exponent`, and gives the factor by which
  // that shrank `sum`.
  TD_DEVICE float Raise(float exponent) {
    const float higher = fmaxf(top, exponent);
    const float factor = exp2f(top - higher);
    top = higher;
    sum *= factor;
    return factor;
  }

  // Gives the term that it added. Raise must have made room.
  TD_DEVICE float Add(float exponent) {
    const float term = exp2f(exponent - top);
    sum += term;
    return term;
  }
};

}  // namespace tokendrop::gpu

#endif  // TOKENDROP_MODEL_BACKENDS_CUDA_KERNELS_KERNEL_H_
