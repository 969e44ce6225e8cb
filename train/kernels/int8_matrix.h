#ifndef TOKENDROP_TRAIN_KERNELS_INT8_MATRIX_H_
#define TOKENDROP_TRAIN_KERNELS_INT8_MATRIX_H_

#include <ATen/core/Tensor.h>

#include "model/backends/cpu/cpu_kernels.h"

namespace tokendrop {

// A frozen weight, packed for the decoder's products in int8. With dense
// inputs, both factors are rotated before they are rounded, as gradients have
// outliers too. Of sparse ones, the zeros are skipped and the rest keep 16
// bits.
class Int8Matrix {
 public:
  // `weight` is dense, [out, in].
  Int8Matrix(const at::Tensor& weight, bool for_sparse_inputs);

  // y [R, out] = x [R, in] weight'. Both are dense.
  void Apply(const at::Tensor& x, const at::Tensor& y) const;

 private:
  CpuKernels::Linear layer_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_KERNELS_INT8_MATRIX_H_
