#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/scaled_dot_product_attention.h>
#include <ATen/ops/silu.h>

#include <algorithm>
#include <limits>

#include "model/kernels.h"
#include "model/tensors.h"

// Shapes: G groups, Q most queries and K most keys in a group, H heads.
namespace tokendrop {
namespace {

constexpr float kNever = -std::numeric_limits<float>::infinity();

int32_t LongestGroup(const std::vector<int32_t>& offsets) {
  int32_t longest = 0;
  for (size_t i = 1; i < offsets.size(); ++i) {
    longest = std::max(longest, offsets[i] - offsets[i - 1]);
  }
  return longest;
}

// Gathers the groups into padded blocks, attends, and drops the padding again.
class PaddedAttention {
 public:
  PaddedAttention(const AttentionPlan& plan, int heads, c10::Device device)
      : groups_(plan.groups()), heads_(heads) {
    const int32_t most_queries = LongestGroup(plan.query_offsets);
    const int32_t most_keys = LongestGroup(plan.key_offsets);
    std::vector<int32_t> query_rows;
    std::vector<int32_t> key_rows;
    std::vector<int32_t> output_rows;
    std::vector<int32_t> visible_keys;
    for (int g = 0; g < groups_; ++g) {
      const int32_t queries = plan.query_offsets[g + 1] - plan.query_offsets[g];
      const int32_t keys = plan.key_offsets[g + 1] - plan.key_offsets[g];
      // Padding repeats a real row, so that it holds no NaN.
      for (int32_t i = 0; i < most_queries; ++i) {
        query_rows.push_back(plan.query_offsets[g] + std::min(i, queries - 1));
        visible_keys.push_back(plan.causal ? std::min(i + 1, keys) : keys);
        if (i < queries) output_rows.push_back(g * most_queries + i);
      }
      for (int32_t i = 0; i < most_keys; ++i) {
        key_rows.push_back(
            plan.key_rows[plan.key_offsets[g] + std::min(i, keys - 1)]);
      }
    }
    query_rows_ = IndexTensor(query_rows, device);
    key_rows_ = IndexTensor(key_rows, device);
    output_rows_ = IndexTensor(output_rows, device);
    visible_ = at::arange(most_keys, at::device(device).dtype(at::kLong))
                   .lt(IndexTensor(visible_keys, device)
                           .view({groups_, 1, most_queries, 1}));
  }

  at::Tensor operator()(const at::Tensor& queries,
                        const at::Tensor& keys) const {
    const int64_t width = queries.size(1);
    const int64_t head = width / heads_;
    const at::Tensor query =  // [G, H, Q, D/H]
        queries.index_select(0, query_rows_)
            .view({groups_, -1, heads_, head})
            .transpose(1, 2);
    const std::vector<at::Tensor> key_value =  // 2 of [G, K, H, D/H]
        keys.index_select(0, key_rows_)
            .view({groups_, -1, 2, heads_, head})
            .unbind(2);
    return at::scaled_dot_product_attention(query, key_value[0].transpose(1, 2),
                                            key_value[1].transpose(1, 2),
                                            visible_)
        .transpose(1, 2)
        .reshape({-1, width})
        .index_select(0, output_rows_);
  }

 private:
  int64_t groups_;
  int64_t heads_;
  at::Tensor query_rows_;   // [G * Q]
  at::Tensor key_rows_;     // [G * K]
  at::Tensor output_rows_;  // [R]
  at::Tensor visible_;      // bool [G, 1, Q, K]
};

class Aten final : public Kernels {
 public:
  Affine Pack(const Affine& layer) const override { return layer; }

  at::Tensor Linear(const at::Tensor& x, const Affine& packed,
                    Activation activation,
                    const at::Tensor& residual) const override {
    at::Tensor y = at::linear(x, packed.weight, packed.bias);
    if (activation == Activation::kRelu) y.relu_();
    if (activation == Activation::kSwish) y = at::silu(y);
    return residual.defined() ? y.add(residual) : y;
  }

  at::Tensor Normalize(const at::Tensor& x, const Affine& norm) const override {
    return at::layer_norm(x, {x.size(1)}, norm.weight, norm.bias, kNormEpsilon);
  }

  Attention PlanAttention(const AttentionPlan& plan, int heads,
                          c10::Device device) const override {
    return PaddedAttention(plan, heads, device);
  }

  void TopCandidates(const at::Tensor& logits, int count,
                     absl::Span<const TokenId> banned,
                     std::vector<Candidate>& candidates) const override {
    const int64_t rows = logits.size(0);
    const int64_t found = std::min<int64_t>(count, logits.size(1));
    const auto [values, ids] =
        logits.log_softmax(1, at::kFloat)
            .index_fill_(1, IndexTensor(banned, logits.device()), kNever)
            .topk(found, 1);
    // One copy to the host. Floats hold every id exactly, as ids are < 2^24.
    const HostTensor both = ToHost(at::cat({values, ids.to(at::kFloat)}, 1));
    candidates.assign(rows * count, {.log_probability = kNever});
    for (int64_t r = 0; r < rows; ++r) {
      const float* row = &both.values[r * 2 * found];
      for (int64_t i = 0; i < found; ++i) {
        candidates[r * count + i] = {.id = static_cast<TokenId>(row[found + i]),
                                     .log_probability = row[i]};
      }
    }
  }
};

}  // namespace

const Kernels& AtenKernels() {
  static const auto* const kKernels = new Aten;
  return *kKernels;
}

}  // namespace tokendrop
