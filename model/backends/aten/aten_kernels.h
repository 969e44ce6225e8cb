#ifndef TOKENDROP_MODEL_BACKENDS_ATEN_ATEN_KERNELS_H_
#define TOKENDROP_MODEL_BACKENDS_ATEN_ATEN_KERNELS_H_

#include <ATen/core/Tensor.h>

#include <functional>
#include <vector>

#include "absl/types/span.h"
#include "model/backends/aten/padded_attention.h"
#include "model/backends/aten/tensors.h"
#include "model/transformer/config.h"
#include "model/transformer/rows.h"
#include "model/transformer/tensor_table.h"

// Shapes: R rows, D model width.
namespace tokendrop {

// The operations that Transformer is written in, in plain ATen. They run on any
// device, have gradients, and are the oracle of the other backends. They throw
// what LibTorch throws.
class AtenKernels {
 public:
  struct Affine {
    at::Tensor weight;
    at::Tensor bias;  // May be undefined.
  };
  using Matrix = at::Tensor;
  using Linear = Affine;  // The weight is [out, in].
  using Norm = Affine;
  using Bias = at::Tensor;  // As SpreadBias gives it, or undefined.

  // Takes queries [R, D] and keys beside their values [any, 2D]; gives [R, D].
  using Attention =
      std::function<Matrix(const Matrix& queries, const Matrix& keys)>;

  // `options` are the device and the type of the weights.
  AtenKernels(const ModelConfig& config, const at::TensorOptions& options,
              double dropout = 0);

  // Dropout(the scaled rows `ids` of `table`'s weight + the positions').
  Matrix Embed(const Linear& table, absl::Span<const TokenId> ids,
               absl::Span<const int32_t> positions) const;

  // activation(x W' + b).
  static Matrix Apply(const Linear& layer, const Matrix& x,
                      Activation activation = Activation::kNone);

  // May overwrite `y`.
  static Matrix Activate(Matrix y, Activation activation);

  // Dropout(x W' + b) + residual.
  Matrix ApplyAndAdd(const Linear& layer, const Matrix& x,
                     const Matrix& residual) const;

  static Matrix Gate(const Matrix& x, const Matrix& gate) {
    return x.mul(gate);
  }

  Matrix Normalize(const Norm& norm, const Matrix& x) const;

  // Scaled dot-product attention by `plan`, for use in every layer.
  Attention Plan(const AttentionPlan& plan, const Bias& bias = {}) const;

  // The same two, for indices that are on the device already.
  Matrix Embed(const Linear& table, const at::Tensor& ids,
               const at::Tensor& positions) const;
  Attention Plan(const PaddedPlan& plan, const at::Tensor& indices,
                 const Bias& bias = {}) const;

  // The log-softmax of `output` applied to `x`, as StepDecoder::Step gives it.
  // `banned` holds what BannedCells gives: all ids, and then the row of each.
  // `wanted` is as in StepInput.
  static std::vector<int32_t> BannedCells(const Sequences& banned);
  static void TopCandidates(const Linear& output, const Matrix& x, int count,
                            const at::Tensor& banned, const at::Tensor& wanted,
                            std::vector<Candidate>& candidates);

 private:
  ModelConfig config_;
  double dropout_;
  at::Tensor positions_;  // [max_positions, D]
};

// Gives a Transformer its tensors without copying them, so that gradients flow
// back; make a new Transformer after each update.
class AtenWeights {
 public:
  explicit AtenWeights(const Tensors& tensors) : tensors_(&tensors) {}

  // One layer that has the outputs of all `parts`, side by side.
  AtenKernels::Linear LoadLinear(const std::vector<AffineNames>& parts) const;
  AtenKernels::Norm LoadNorm(const AffineNames& names) const;
  AtenKernels::Bias LoadBias(const std::string& name,
                             absl::Span<const int32_t> buckets) const;

 private:
  const Tensors* tensors_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_BACKENDS_ATEN_ATEN_KERNELS_H_
