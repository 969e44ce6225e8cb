#ifndef TOKENDROP_TRAIN_KERNELS_FUSED_KERNELS_H_
#define TOKENDROP_TRAIN_KERNELS_FUSED_KERNELS_H_

#include <ATen/core/Tensor.h>

#include <cstdint>

#include "base/random.h"
#include "model/backends/aten/aten_kernels.h"
#include "model/backends/device.h"
#include "train/kernels/simd_training.h"
#include "train/kernels/trained_weights.h"

namespace tokendrop {

// The operations of AtenKernels that training uses, for a CPU. What
// lies between the matrix products is done in one pass while the rows are in
// the cache, attention has no padding, and the zeros that a ReLU leaves are
// skipped.
class FusedKernels {
 public:
  using Matrix = AtenKernels::Matrix;
  using Linear = TrainedLayer;
  using Norm = AtenKernels::Norm;
  using Bias = AtenKernels::Bias;

  // `seed` decides the dropout. `precision` is that of the dense products with
  // weights, which for int8 must be frozen. All else is in fp32.
  FusedKernels(const ModelConfig& config, double dropout, uint64_t seed,
               Precision precision = Precision::kFp32);

  Matrix Embed(const Linear& table, absl::Span<const TokenId> ids,
               absl::Span<const int32_t> positions);
  Matrix Apply(const Linear& layer, const Matrix& x,
               Activation activation = Activation::kNone);
  Matrix ApplyAndAdd(const Linear& layer, const Matrix& x,
                     const Matrix& residual);
  static Matrix Gate(const Matrix& x, const Matrix& gate) {
    return x.mul(gate);
  }
  Matrix Normalize(const Norm& norm, const Matrix& x) const;

  // `plan` must come from AttentionPlan::Between.
  AtenKernels::Attention Plan(const AttentionPlan& plan,
                              const Bias& bias = {}) const;

  // `output` applied to `x` in fp32, whatever the precision.
  Matrix Logits(const Linear& output, const Matrix& x) const {
    return FusedKernels(config_, /*dropout=*/0, /*seed=*/0).Apply(output, x);
  }

  // The summed cross-entropy of `output` applied to `x`. It never holds the
  // logits of all rows at once.
  at::Tensor CrossEntropy(const Linear& output, const Matrix& x,
                          absl::Span<const TokenId> labels, double smoothing);

 private:
  simd::Dropout NextDropout() { return {dropout_, random_.Next()}; }

  // `residual` may be undefined.
  Matrix Fused(const Linear& layer, const Matrix& x, const Matrix& residual,
               simd::Epilogue epilogue);

  AtenKernels plain_;  // Without dropout.
  ModelConfig config_;
  float dropout_;
  Random random_;
  Precision precision_;
  Matrix sparse_output_;  // The last layer's, if its ReLU left mostly zeros.
};

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_KERNELS_FUSED_KERNELS_H_
