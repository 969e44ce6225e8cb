#ifndef TOKENDROP_MODEL_KERNELS_H_
#define TOKENDROP_MODEL_KERNELS_H_

#include <ATen/core/Tensor.h>

#include <functional>
#include <vector>

#include "absl/types/span.h"
#include "model/config.h"
#include "model/rows.h"

// Shapes: R rows, D model width, V vocabulary size.
namespace tokendrop {

inline constexpr float kNormEpsilon = 1e-5F;

// The parameters of a linear layer or of a layer normalisation.
struct Affine {
  at::Tensor weight;
  at::Tensor bias;
};

// Takes queries [R, D] and keys beside their values [any, 2D]; gives [R, D].
using Attention = std::function<at::Tensor(const at::Tensor& queries,
                                           const at::Tensor& keys)>;

// The few operations that take the Transformer's time.
class Kernels {
 public:
  virtual ~Kernels() = default;

  // Puts a linear layer (weight [out, in], bias [out]) into the layout that
  // Linear wants.
  virtual Affine Pack(const Affine& layer) const = 0;

  // activation(x W' + b) + residual, where `residual` may be undefined.
  virtual at::Tensor Linear(const at::Tensor& x, const Affine& packed,
                            Activation activation,
                            const at::Tensor& residual) const = 0;

  virtual at::Tensor Normalize(const at::Tensor& x,
                               const Affine& norm) const = 0;

  // Scaled dot-product attention by `plan`, for use in every layer. `plan` must
  // outlive the result.
  virtual Attention PlanAttention(const AttentionPlan& plan, int heads,
                                  c10::Device device) const = 0;

  // The log-softmax of `logits` [R, V], as StepDecoder::Step gives it. May
  // overwrite `logits`.
  virtual void TopCandidates(const at::Tensor& logits, int count,
                             absl::Span<const TokenId> banned,
                             std::vector<Candidate>& candidates) const = 0;
};

// Plain ATen: runs on any device, has gradients, and is the oracle of the rest.
const Kernels& AtenKernels();

// Vector code for fp32 inference on the calling thread. A row's result is the
// same, bit for bit, whatever other rows it is computed with.
const Kernels& CpuKernels();

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_KERNELS_H_
