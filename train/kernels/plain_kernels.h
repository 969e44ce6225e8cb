#ifndef TOKENDROP_TRAIN_KERNELS_PLAIN_KERNELS_H_
#define TOKENDROP_TRAIN_KERNELS_PLAIN_KERNELS_H_

#include <ATen/ops/cross_entropy_loss.h>
#include <ATen/ops/dropout.h>
#include <ATen/ops/linear.h>

#include "model/backends/aten/aten_kernels.h"
#include "train/kernels/trained_weights.h"

namespace tokendrop {

// The operations of FusedKernels in plain ATen: for a GPU, and as their oracle.
class PlainKernels : public AtenKernels {
 public:
  using Linear = TrainedLayer;

  PlainKernels(const ModelConfig& config, c10::Device device, double dropout)
      : AtenKernels(config, at::device(device).dtype(at::kFloat), dropout),
        rate_(dropout) {}

  Matrix Embed(const Linear& table, absl::Span<const TokenId> ids,
               absl::Span<const int32_t> positions) const {
    return AtenKernels::Embed({table.weight}, ids, positions);
  }

  static Matrix Apply(const Linear& layer, const Matrix& x,
                      Activation activation = Activation::kNone) {
    Matrix y = at::linear(x, layer.weight, layer.bias);
    if (layer.down.defined())
      y = y.add(at::linear(at::linear(x, layer.down), layer.up));
    return Activate(y, activation);
  }

  Matrix ApplyAndAdd(const Linear& layer, const Matrix& x,
                     const Matrix& residual) const {
    return at::dropout(Apply(layer, x), rate_, /*train=*/true).add(residual);
  }

  static Matrix Logits(const Linear& output, const Matrix& x) {
    return Apply(output, x);
  }

  static at::Tensor CrossEntropy(const Linear& output, const Matrix& x,
                                 absl::Span<const TokenId> labels,
                                 double smoothing) {
    return at::cross_entropy_loss(
        Apply(output, x).to(at::kFloat), IndexTensor(labels, x.device()), {},
        at::Reduction::Sum, /*ignore_index=*/-1, smoothing);
  }

 private:
  double rate_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_KERNELS_PLAIN_KERNELS_H_
