#include "train/kernels/custom_operation.h"

#include <ATen/Parallel.h>
#include <torch/csrc/autograd/custom_function.h>

#include <utility>

namespace tokendrop {
namespace {

using torch::autograd::AutogradContext;

struct Saved : torch::CustomClassHolder {
  decltype(Differentiated::backward) backward;
};

struct Step : torch::autograd::Function<Step> {
  // NOLINTBEGIN(readability-identifier-naming): LibTorch chose the names.
  static at::Tensor forward(AutogradContext* context, at::TensorList /*inputs*/,
                            Differentiated* result) {
    const auto saved = c10::make_intrusive<Saved>();
    saved->backward = std::move(result->backward);
    context->saved_data["step"] = c10::IValue::make_capsule(saved);
    // Another handle, so that a `backward` that holds the value forms no cycle.
    return result->value.detach();
  }

  static std::vector<at::Tensor> backward(
      AutogradContext* context, const std::vector<at::Tensor>& gradients) {
    const auto saved = c10::static_intrusive_pointer_cast<Saved>(
        context->saved_data.at("step").toCapsule());
    context->saved_data.clear();
    std::vector<at::Tensor> result = saved->backward(gradients[0].contiguous());
    result.emplace_back();  // For `result` of `forward`.
    return result;
  }
  // NOLINTEND(readability-identifier-naming)
};

}  // namespace

at::Tensor Differentiable(const std::vector<at::Tensor>& inputs,
                          absl::FunctionRef<Differentiated()> compute) {
  Differentiated result = [compute] {
    const c10::NoGradGuard unrecorded;
    return compute();
  }();
  return Step::apply(at::TensorList(inputs), &result);
}

int ThreadCount() { return at::get_num_threads(); }

void ShareOut(int64_t first, int64_t end,
              absl::FunctionRef<void(int, size_t, size_t)> work) {
  const int threads = ThreadCount();
  at::parallel_for(0, threads, 1, [&](int64_t from, int64_t to) {
    for (int64_t t = from; t < to; ++t) {
      work(static_cast<int>(t), first + (end - first) * t / threads,
           first + (end - first) * (t + 1) / threads);
    }
  });
}

}  // namespace tokendrop
