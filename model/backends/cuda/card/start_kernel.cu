// The only file that nvcc compiles: the kernels, on a real block of threads.

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cub/warp/warp_reduce.cuh>
#include <cuda/functional>

#include "model/backends/cuda/card/start_kernel.h"
#include "model/backends/cuda/kernels/dispatch.h"

namespace tokendrop::gpu {
namespace {

class CardBlock {
 public:
  TD_DEVICE int index() const { return static_cast<int>(blockIdx.x); }
  TD_DEVICE int thread() const { return static_cast<int>(threadIdx.x); }
  TD_DEVICE void Sync() { __syncthreads(); }
  TD_DEVICE void SyncWarp() { __syncwarp(); }
  TD_DEVICE float ShuffleXor(float x, int mask) {
    return __shfl_xor_sync(kAllLanes, x, mask);
  }
  TD_DEVICE float WarpSum(float x) { return Reduce(x, cuda::std::plus<>()); }
  TD_DEVICE float WarpMax(float x) { return Reduce(x, cuda::maximum<>()); }
  TD_DEVICE int WarpMin(int x) { return Reduce(x, cuda::minimum<>()); }

 private:
  static constexpr unsigned kAllLanes = ~0U;

  template <typename Value, typename Operation>
  TD_DEVICE static Value Reduce(Value x, Operation operation) {
    // A whole warp reduces by shuffles, so all may name the same storage.
    __shared__ typename cub::WarpReduce<Value>::TempStorage unused;
    return __shfl_sync(kAllLanes,
                       cub::WarpReduce<Value>(unused).Reduce(x, operation), 0);
  }
};

template <typename Kernel, typename Job>
__global__ void __launch_bounds__(Kernel::kThreads) RunOnCard(const Job job) {
  __shared__ typename Kernel::Shared shared;
  CardBlock block;
  Kernel::Run(job, block, shared);
}

struct Starter {
  cudaStream_t stream;
  cudaError_t* result;

  template <typename Kernel, typename Job>
  void operator()(Kernel, const Job& job) const {
    const cudaLaunchConfig_t config{.gridDim = dim3(Kernel::Blocks(job)),
                                    .blockDim = dim3(Kernel::kThreads),
                                    .stream = stream};
    *result = cudaLaunchKernelEx(&config, RunOnCard<Kernel, Job>, job);
  }
};

}  // namespace

cudaError_t StartKernel(NumberType type, const Launch& launch,
                        cudaStream_t stream) {
  cudaError_t result = cudaSuccess;
  Dispatch<__half, __nv_bfloat16>(type, launch, Starter{stream, &result});
  return result;
}

}  // namespace tokendrop::gpu
