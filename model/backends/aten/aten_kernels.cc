#include "model/backends/aten/aten_kernels.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/dropout.h>
#include <ATen/ops/embedding.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/rms_norm.h>
#include <ATen/ops/silu.h>
#include <ATen/ops/zeros.h>

#include <algorithm>
#include <cmath>

namespace tokendrop {
namespace {

// PositionTable, made on the device.
at::Tensor Positions(const ModelConfig& config, const at::TensorOptions& like) {
  if (config.relative_buckets > 0) {
    return at::zeros({config.max_positions, config.width},
                     at::device(like.device()).dtype(like.dtype()));
  }
  const at::TensorOptions options = like.dtype(at::kDouble);
  const int half = config.width / 2;
  const int first = config.fairseq_positions ? 2 : 0;
  const int steps = config.fairseq_positions ? std::max(half - 1, 1) : half;
  const at::Tensor frequencies =
      at::arange(half, options).mul(-std::log(10000.0) / steps).exp();
  const at::Tensor angles =
      at::arange(first, first + config.max_positions, options)
          .outer(frequencies);
  return at::cat({angles.sin(), angles.cos()}, 1).to(like);
}

}  // namespace

AtenKernels::AtenKernels(const ModelConfig& config,
                         const at::TensorOptions& options, double dropout)
    : config_(config),
      dropout_(dropout),
      positions_(Positions(config, options)) {}

at::Tensor AtenKernels::Embed(const Linear& table,
                              absl::Span<const TokenId> ids,
                              absl::Span<const int32_t> positions) const {
  const std::vector<at::Tensor> sent =
      IndexTensors({ids, positions}, positions_.device());
  return Embed(table, sent[0], sent[1]);
}

at::Tensor AtenKernels::Embed(const Linear& table, const at::Tensor& ids,
                              const at::Tensor& positions) const {
  const at::Tensor x = at::embedding(table.weight, ids.clamp_min(0))
                           .masked_fill_(ids.eq(kZeroVector).unsqueeze(1), 0)
                           .mul_(config_.EmbeddingScale())
                           .add_(positions_.index_select(0, positions));
  return at::dropout(x, dropout_, /*train=*/true);
}

at::Tensor AtenKernels::Apply(const Linear& layer, const Matrix& x,
                              Activation activation) {
  return Activate(at::linear(x, layer.weight, layer.bias), activation);
}

at::Tensor AtenKernels::Activate(Matrix y, Activation activation) {
  switch (activation) {
    case Activation::kRelu:
      return y.relu_();
    case Activation::kSwish:
      return at::silu(y);
    case Activation::kGelu:
      return at::gelu(y);
    case Activation::kGeluTanh:
      return at::gelu(y, "tanh");
    case Activation::kNone:
      break;
  }
  return y;
}

at::Tensor AtenKernels::ApplyAndAdd(const Linear& layer, const Matrix& x,
                                    const Matrix& residual) const {
  return at::dropout(Apply(layer, x), dropout_, /*train=*/true).add(residual);
}

at::Tensor AtenKernels::Normalize(const Norm& norm, const Matrix& x) const {
  const double epsilon = config_.norm_epsilon;
  if (!config_.rms_norm)
    return at::layer_norm(x, {x.size(1)}, norm.weight, norm.bias, epsilon);
  const at::Tensor y = at::rms_norm(x, {x.size(1)}, norm.weight, epsilon);
  return norm.bias.defined() ? y.add(norm.bias) : y;
}

AtenKernels::Attention AtenKernels::Plan(const AttentionPlan& plan,
                                         const Bias& bias) const {
  const PaddedPlan padded(plan, bias.defined());
  return Plan(padded, IndexTensor(padded.indices(), positions_.device()), bias);
}

AtenKernels::Attention AtenKernels::Plan(const PaddedPlan& plan,
                                         const at::Tensor& indices,
                                         const Bias& bias) const {
  return PaddedAttention(plan, indices,
                         {.heads = config_.heads,
                          .scale = config_.AttentionScale(),
                          .type = positions_.scalar_type(),
                          .bias = bias});
}

std::vector<int32_t> AtenKernels::BannedCells(const Sequences& banned) {
  std::vector<int32_t> cells = banned.ids;
  for (int r = 0; r < banned.size(); ++r)
    cells.insert(cells.end(), banned[r].size(), r);
  return cells;
}

void AtenKernels::TopCandidates(const Linear& output, const Matrix& x,
                                int count, const at::Tensor& banned,
                                const at::Tensor& wanted,
                                std::vector<Candidate>& candidates) {
  const at::Tensor scores = Apply(output, x).log_softmax(1, at::kFloat);
  const int64_t rows = scores.size(0);
  const int64_t found = std::min<int64_t>(count, scores.size(1));
  const at::Tensor cells = banned.view({2, banned.size(0) / 2});
  scores.view(-1).index_fill_(0, cells[0].add(cells[1], scores.size(1)),
                              kNever);
  const auto [values, ids] = scores.topk(found, 1);
  std::vector<at::Tensor> columns = {values, ids.to(at::kFloat)};
  const bool has_wanted = wanted.numel() > 0;
  if (has_wanted) {
    const at::Tensor column = wanted.view({rows, 1});
    columns.push_back(scores.gather(1, column.clamp_min(0)));
    columns.push_back(column.to(at::kFloat));
  }
  // The step's one copy to the host. A float holds any id below 2^24 exactly.
  const HostTensor both = ToHost(at::cat(columns, 1));
  const int64_t width = 2 * found + (has_wanted ? 2 : 0);
  candidates.assign(rows * count, {.log_probability = kNever});
  for (int64_t r = 0; r < rows; ++r) {
    const float* row = &both.values[r * width];
    for (int64_t i = 0; i < found; ++i) {
      candidates[r * count + i] = {.id = static_cast<TokenId>(row[found + i]),
                                   .log_probability = row[i]};
    }
    if (has_wanted && row[width - 1] >= 0) {
      candidates[(r + 1) * count - 1] = {
          .id = static_cast<TokenId>(row[width - 1]),
          .log_probability = row[width - 2]};
    }
  }
}

AtenKernels::Linear AtenWeights::LoadLinear(
    const std::vector<AffineNames>& parts) const {
  if (parts.size() == 1) return LoadNorm(parts[0]);
  std::vector<at::Tensor> weights;
  std::vector<at::Tensor> biases;
  for (const AffineNames& part : parts) {
    weights.push_back(tensors_->at(part.weight));
    if (!part.bias.empty()) biases.push_back(tensors_->at(part.bias));
  }
  return {.weight = at::cat(weights),
          .bias = biases.empty() ? at::Tensor() : at::cat(biases)};
}

AtenKernels::Norm AtenWeights::LoadNorm(const AffineNames& names) const {
  const auto scaled = [&names](const at::Tensor& x) {
    return names.scale == 1 ? x : x.mul(names.scale);
  };
  return {.weight = scaled(tensors_->at(names.weight)),
          .bias = names.bias.empty()
                      ? at::Tensor()
                      : scaled(tensors_->at(names.bias).view(-1))};
}

AtenKernels::Bias AtenWeights::LoadBias(
    const std::string& name, absl::Span<const int32_t> buckets) const {
  const at::Tensor& bias = tensors_->at(name);
  return bias.t().index_select(1, IndexTensor(buckets, bias.device()));
}

}  // namespace tokendrop
