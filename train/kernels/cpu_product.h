#ifndef TOKENDROP_TRAIN_KERNELS_CPU_PRODUCT_H_
#define TOKENDROP_TRAIN_KERNELS_CPU_PRODUCT_H_

#include <ATen/core/Tensor.h>

#include <cstdint>

namespace tokendrop {

// The start of a row of a dense fp32 tensor on the CPU, or null if the tensor
// is undefined.
inline float* RowData(const at::Tensor& tensor, int64_t row = 0) {
  if (!tensor.defined()) return nullptr;
  return tensor.data_ptr<float>() + row * tensor.stride(0);
}

// x W' and its gradients, a run of rows at a time, so that the caller finds
// each run still in the cache. Nothing is recorded for autograd.
class CpuProduct {
 public:
  // `sparse_input` says that `x` is a ReLU's output and mostly zeros. They are
  // then skipped, and their gradient, which the ReLU discards, is left zero.
  CpuProduct(at::Tensor x, at::Tensor weight, bool sparse_input = false);

  // The length of a run.
  int64_t rows_at_once() const;

  // `y` gets the product's rows from `first` on.
  void Forward(int64_t first, const at::Tensor& y) const;

  // Takes the gradient of the product's rows from `first` on, for each run in
  // order. After the last, the two gradients are whole.
  void Backward(int64_t first, const at::Tensor& dy);
  at::Tensor input_gradient() const { return of_x_; }
  at::Tensor weight_gradient() const;

  // Makes Backward skip the zeros of `dy`.
  void ExpectSparseGradient() { sparse_ = Sparse::kGradient; }

 private:
  enum class Sparse : uint8_t { kNothing, kInput, kGradient };

  at::Tensor x_;           // [R, in]
  at::Tensor weight_;      // [out, in]
  at::Tensor transposed_;  // [in, out]
  Sparse sparse_;
  at::Tensor of_x_;
  at::Tensor of_weight_;  // Transposed with a sparse input.
};

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_KERNELS_CPU_PRODUCT_H_
