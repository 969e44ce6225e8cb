#include "model/backends/aten/aten_kernels.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/dropout.h>
#include <ATen/ops/embedding.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/scaled_dot_product_attention.h>
#include <ATen/ops/silu.h>
#include <c10/core/InferenceMode.h>

#include <algorithm>
#include <cmath>

// Shapes: G groups, Q most queries and K most keys in a group, H heads.
namespace tokendrop {
namespace {

// Gathers the groups into padded blocks, attends, and drops the padding again.
class PaddedAttention {
 public:
  PaddedAttention(const AttentionPlan& plan, int heads, c10::Device device)
      : groups_(plan.groups()), heads_(heads) {
    const int32_t most_queries = plan.MostQueries();
    const int32_t most_keys = plan.MostKeys();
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

// PositionTable, made on the device.
at::Tensor Positions(const ModelConfig& config, const at::TensorOptions& like) {
  const at::TensorOptions options = like.dtype(at::kDouble);
  const at::Tensor frequencies = at::arange(0, config.width, 2, options)
                                     .mul(-std::log(10000.0) / config.width)
                                     .exp();
  const at::Tensor angles =
      at::arange(config.max_positions, options).outer(frequencies);
  return at::cat({angles.sin(), angles.cos()}, 1).to(like);
}

}  // namespace

AtenKernels::AtenKernels(const ModelConfig& config,
                         const at::TensorOptions& options, double dropout)
    : heads_(config.heads),
      embedding_scale_(config.EmbeddingScale()),
      dropout_(dropout),
      positions_(Positions(config, options)) {}

at::Tensor AtenKernels::Embed(const Linear& table,
                              absl::Span<const TokenId> ids,
                              absl::Span<const int32_t> positions) const {
  const at::Tensor rows = IndexTensor(ids, positions_.device());
  const at::Tensor x = at::embedding(table.weight, rows.clamp_min(0))
                           .masked_fill_(rows.eq(kZeroVector).unsqueeze(1), 0)
                           .mul_(embedding_scale_)
                           .add_(positions_.index_select(
                               0, IndexTensor(positions, positions_.device())));
  return at::dropout(x, dropout_, /*train=*/true);
}

at::Tensor AtenKernels::Apply(const Linear& layer, const Matrix& x,
                              Activation activation) {
  at::Tensor y = at::linear(x, layer.weight, layer.bias);
  switch (activation) {
    case Activation::kRelu:
      return y.relu_();
    case Activation::kSwish:
      return at::silu(y);
    case Activation::kGelu:
      return at::gelu(y);
    case Activation::kNone:
      break;
  }
  return y;
}

at::Tensor AtenKernels::ApplyAndAdd(const Linear& layer, const Matrix& x,
                                    const Matrix& residual) const {
  return at::dropout(Apply(layer, x), dropout_, /*train=*/true).add(residual);
}

at::Tensor AtenKernels::Normalize(const Norm& norm, const Matrix& x) {
  return at::layer_norm(x, {x.size(1)}, norm.weight, norm.bias, kNormEpsilon);
}

AtenKernels::Attention AtenKernels::Plan(const AttentionPlan& plan) const {
  return PaddedAttention(plan, heads_, positions_.device());
}

AtenKernels::Destination AtenKernels::Locate(
    absl::Span<const int32_t> slots) const {
  return {.slots = IndexTensor(slots, positions_.device()),
          .capacity_needed = std::ranges::max(slots) + 1};
}

void AtenKernels::Store(const Matrix& keys, const Destination& where,
                        Cache& cache) {
  if (!cache.defined() || cache.size(0) < where.capacity_needed) {
    const at::Tensor larger =
        keys.new_empty({2 * where.capacity_needed, keys.size(1)});
    if (cache.defined()) larger.narrow(0, 0, cache.size(0)).copy_(cache);
    cache = larger;
  }
  cache.index_copy_(0, where.slots, keys);
}

void AtenKernels::TopCandidates(const Linear& output, const Matrix& x,
                                int count, const Sequences& banned,
                                std::vector<Candidate>& candidates) {
  const at::Tensor scores = Apply(output, x).log_softmax(1, at::kFloat);
  const int64_t rows = scores.size(0);
  const int64_t found = std::min<int64_t>(count, scores.size(1));
  std::vector<int32_t> banned_rows;
  for (int r = 0; r < banned.size(); ++r)
    banned_rows.insert(banned_rows.end(), banned[r].size(), r);
  scores.view(-1).index_fill_(
      0,
      IndexTensor(banned.ids, x.device())
          .add_(IndexTensor(banned_rows, x.device()), scores.size(1)),
      kNever);
  const auto [values, ids] = scores.topk(found, 1);
  // The step's one copy to the host. Floats hold ids exactly, as all are <
  // 2^24.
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

absl::Status AtenKernels::Infer(absl::FunctionRef<void()> work) {
  return CatchTorch([work] {
    const c10::InferenceMode inference;
    work();
    return absl::OkStatus();
  });
}

AtenKernels::Linear AtenWeights::LoadLinear(
    const std::vector<AffineNames>& parts) const {
  if (parts.size() == 1) return LoadNorm(parts[0]);
  std::vector<at::Tensor> weights;
  std::vector<at::Tensor> biases;
  for (const AffineNames& part : parts) {
    weights.push_back(tensors_->at(part.weight));
    biases.push_back(tensors_->at(part.bias));
  }
  return {.weight = at::cat(weights), .bias = at::cat(biases)};
}

AtenKernels::Norm AtenWeights::LoadNorm(const AffineNames& names) const {
  return {.weight = tensors_->at(names.weight),
          .bias = names.bias.empty() ? at::Tensor()
                                     : tensors_->at(names.bias).view(-1)};
}

}  // namespace tokendrop
