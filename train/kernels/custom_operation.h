#ifndef TOKENDROP_TRAIN_KERNELS_CUSTOM_OPERATION_H_
#define TOKENDROP_TRAIN_KERNELS_CUSTOM_OPERATION_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <functional>
#include <vector>

#include "absl/functional/function_ref.h"

// What it takes to add an operation of our own to LibTorch: a place in its
// graph of gradients, and its threads.
namespace tokendrop {

struct Differentiated {
  at::Tensor value;

  // From the dense gradient of `value` to that of each input. Runs at most
  // once, and may hold `value` and the inputs.
  std::function<std::vector<at::Tensor>(const at::Tensor&)> backward;
};

// Runs `compute` unrecorded, and records its result as one step from `inputs`.
at::Tensor Differentiable(const std::vector<at::Tensor>& inputs,
                          absl::FunctionRef<Differentiated()> compute);

int ThreadCount();

// Splits the range from `first` to `end` evenly, and calls
// `work(thread, its first, its end)` on each of LibTorch's threads.
void ShareOut(int64_t first, int64_t end,
              absl::FunctionRef<void(int, size_t, size_t)> work);

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_KERNELS_CUSTOM_OPERATION_H_
