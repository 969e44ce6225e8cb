#ifndef TOKENDROP_TRAIN_KERNELS_CPU_PRODUCT_H_
#define TOKENDROP_TRAIN_KERNELS_CPU_PRODUCT_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <vector>

#include "model/backends/device.h"
#include "train/kernels/trained_weights.h"

namespace tokendrop {

// The start of a row of a dense fp32 tensor on the CPU, or null if the tensor
// is undefined.
inline float* RowData(const at::Tensor& tensor, int64_t row = 0) {
  if (!tensor.defined()) return nullptr;
  return tensor.data_ptr<float>() + row * tensor.stride(0);
}

// A layer's product with x, without its bias, and the gradients of those of its
// factors that want one. It goes a run of rows at a time, so that the caller
// finds each run still in the cache. Nothing is recorded for autograd.
class CpuProduct {
 public:
  struct Options {
    // `x` is a ReLU's output and mostly zeros. They are then skipped, and their
    // gradient, which the ReLU discards, is not right.
    bool sparse_input = false;

    // Of the dense products with the weight. int8 is for a frozen one.
    Precision precision = Precision::kFp32;
  };
  CpuProduct(at::Tensor x, TrainedLayer layer, Options options);

  // `x`, the weight, and the adapter's factors if there are any.
  static std::vector<at::Tensor> Inputs(const at::Tensor& x,
                                        const TrainedLayer& layer);

  // The length of a run.
  int64_t rows_at_once() const;

  // `y` gets the product's rows from `first` on.
  void Forward(int64_t first, const at::Tensor& y) const;

  // Takes the gradient of the product's rows from `first` on, for each run in
  // order. After the last, the gradients are whole.
  void Backward(int64_t first, const at::Tensor& dy);

  // Those of Inputs. One that is not wanted is undefined.
  std::vector<at::Tensor> Gradients() const;

  // Makes Backward skip the zeros of `dy`.
  void ExpectSparseGradient() { sparse_ = Sparse::kGradient; }

 private:
  enum class Sparse : uint8_t { kNothing, kInput, kGradient };

  const at::Tensor& transposed() const;  // [in, out]
  const at::Tensor& in_bf16() const;
  const Int8Matrix& in_int8() const;
  const Int8Matrix& transposed_in_int8() const;

  void StartGradients();
  void InputBackward(const at::Tensor& x, const at::Tensor& dy,
                     const at::Tensor& dx) const;
  void WeightBackward(const at::Tensor& x, const at::Tensor& dy) const;

  at::Tensor x_;  // [R, in]
  TrainedLayer layer_;
  Sparse sparse_;
  Precision precision_;
  at::Tensor narrow_;  // x down' [R, rank]
  at::Tensor of_x_;
  at::Tensor of_weight_;  // Transposed with a sparse input.
  at::Tensor of_down_;
  at::Tensor of_up_;  // Transposed.
};

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_KERNELS_CPU_PRODUCT_H_
