#ifndef TOKENDROP_MODEL_BACKENDS_CUDA_KERNELS_DISPATCH_H_
#define TOKENDROP_MODEL_BACKENDS_CUDA_KERNELS_DISPATCH_H_

#include <variant>

#include "model/backends/cuda/kernels/attend.h"
#include "model/backends/cuda/kernels/choose.h"
#include "model/backends/cuda/kernels/elementwise.h"
#include "model/backends/cuda/kernels/normalize.h"

namespace tokendrop::gpu {

// Calls `start(Kernel(), job)` with the kernel that does a job in numbers of
// type T.
template <typename T, typename Start>
struct Dispatcher {
  Start start;

  void operator()(const Convert& job) { start(ConvertKernel<T>(), job); }
  void operator()(const Embed& job) { start(EmbedKernel<T>(), job); }
  void operator()(const Activate& job) { start(ActivateKernel<T>(), job); }
  void operator()(const Gate& job) { start(GateKernel<T>(), job); }
  void operator()(const Store& job) { start(StoreKernel<T>(), job); }
  void operator()(const Choose& job) { start(ChooseKernel<T>(), job); }

  void operator()(const AddAndNormalize& job) {
    constexpr int kRun = kWarp * kPack;
    if (job.width <= 2 * kRun) return start(NormalizeKernel<T, 2>(), job);
    if (job.width <= 4 * kRun) return start(NormalizeKernel<T, 4>(), job);
    start(NormalizeKernel<T, kMostWidth / kRun>(), job);
  }

  void operator()(const Attend& job) {
    if (job.head_width <= 4 * kPack) return start(AttendKernel<T, 4>(), job);
    if (job.head_width <= 8 * kPack) return start(AttendKernel<T, 8>(), job);
    if (job.head_width <= 16 * kPack) return start(AttendKernel<T, 16>(), job);
    start(AttendKernel<T, kMostHeadWidth / kPack>(), job);
  }
};

// Half and BFloat16 convert to and from float.
template <typename Half, typename BFloat16, typename Start>
void Dispatch(NumberType type, const Launch& launch, Start start) {
  switch (type) {
    case NumberType::kFloat:
      return std::visit(Dispatcher<float, Start>{start}, launch);
    case NumberType::kHalf:
      return std::visit(Dispatcher<Half, Start>{start}, launch);
    case NumberType::kBFloat16:
      return std::visit(Dispatcher<BFloat16, Start>{start}, launch);
  }
}

}  // namespace tokendrop::gpu

#endif  // TOKENDROP_MODEL_BACKENDS_CUDA_KERNELS_DISPATCH_H_
