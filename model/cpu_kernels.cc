#include <ATen/ops/constant_pad_nd.h>

#include <limits>

#include "absl/log/absl_check.h"
#include "model/kernels.h"
#include "model/simd.h"

namespace tokendrop {
namespace {

const float* Data(const at::Tensor& tensor) {
  ABSL_CHECK(tensor.is_cpu() && tensor.is_contiguous());
  return tensor.const_data_ptr<float>();
}

size_t Extent(const at::Tensor& tensor, int dimension) {
  return tensor.size(dimension);
}

class Cpu final : public Kernels {
 public:
  Affine Pack(const Affine& layer) const override {
    const auto panel = static_cast<int64_t>(simd::PanelWidth());
    const int64_t out = layer.weight.size(0);
    const int64_t panels = (out + panel - 1) / panel;
    return {.weight = at::constant_pad_nd(layer.weight,
                                          {0, 0, 0, panels * panel - out})
                          .view({panels, panel, -1})
                          .transpose(1, 2)
                          .contiguous(),
            .bias = layer.bias};
  }

  at::Tensor Linear(const at::Tensor& x, const Affine& packed,
                    Activation activation,
                    const at::Tensor& residual) const override {
    at::Tensor y = x.new_empty({x.size(0), packed.bias.size(0)});
    simd::Linear({.x = Data(x),
                  .panels = Data(packed.weight),
                  .bias = Data(packed.bias),
                  .residual = residual.defined() ? Data(residual) : nullptr,
                  .y = y.data_ptr<float>(),
                  .rows = Extent(x, 0),
                  .in = Extent(x, 1),
                  .out = Extent(y, 1),
                  .activation = activation});
    return y;
  }

  at::Tensor Normalize(const at::Tensor& x, const Affine& norm) const override {
    at::Tensor y = x.new_empty(x.sizes());
    simd::Normalize({.x = Data(x),
                     .weight = Data(norm.weight),
                     .bias = Data(norm.bias),
                     .y = y.data_ptr<float>(),
                     .rows = Extent(x, 0),
                     .width = Extent(x, 1),
                     .epsilon = kNormEpsilon});
    return y;
  }

  Attention PlanAttention(const AttentionPlan& plan, int heads,
                          c10::Device /*device*/) const override {
    return [&plan, heads](const at::Tensor& queries, const at::Tensor& keys) {
      at::Tensor y = queries.new_empty(queries.sizes());
      simd::Attend({.plan = &plan,
                    .queries = Data(queries),
                    .keys = Data(keys),
                    .y = y.data_ptr<float>(),
                    .width = Extent(queries, 1),
                    .heads = static_cast<size_t>(heads)});
      return y;
    };
  }

  void TopCandidates(const at::Tensor& logits, int count,
                     absl::Span<const TokenId> banned,
                     std::vector<Candidate>& candidates) const override {
    const size_t size = Extent(logits, 1);
    candidates.resize(Extent(logits, 0) * count);
    float* row = logits.data_ptr<float>();
    for (size_t at = 0; at < candidates.size(); at += count, row += size) {
      const float normalizer = simd::LogSumExp(row, size);
      for (const TokenId id : banned) {
        row[id] = -std::numeric_limits<float>::infinity();
      }
      simd::Largest(row, size, count, &candidates[at]);
      for (int i = 0; i < count; ++i) {
        candidates[at + i].log_probability -= normalizer;
      }
    }
  }
};

}  // namespace

const Kernels& CpuKernels() {
  static const auto* const kKernels = new Cpu;
  return *kKernels;
}

}  // namespace tokendrop
