#include "model/backends/aten/padded_attention.h"

#include <ATen/Context.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/scaled_dot_product_attention.h>
#include <ATen/ops/zeros.h>

#include <algorithm>
#include <mutex>
#include <ranges>

// Shapes as in the header, with H heads and D width.
namespace tokendrop {
namespace {

bool IsIdentity(const std::vector<int32_t>& rows) {
  return std::ranges::equal(
      rows, std::views::iota(0, static_cast<int32_t>(rows.size())));
}

at::Tensor Gather(const at::Tensor& x, const at::Tensor& rows) {
  return rows.numel() == 0 ? x : x.index_select(0, rows);
}

// `visible` and `positions` are [G, 1, Q or 1, 1]. Fused attention would copy a
// mask of bools, or one whose rows are not aligned, in every layer.
at::Tensor Mask(const at::Tensor& visible, const at::Tensor& positions,
                int64_t keys, const PaddedAttention::Options& attention) {
  constexpr int64_t kAlignment = 16;
  const int64_t aligned = (keys + kAlignment - 1) / kAlignment * kAlignment;
  const at::TensorOptions options = visible.options();
  const at::Tensor places = at::arange(aligned, options);
  const at::Tensor hidden = places.ge(visible);
  at::Tensor mask =
      at::zeros(hidden.sizes(),
                at::device(options.device()).dtype(attention.type))
          .masked_fill_(hidden, kNever);
  if (const at::Tensor& bias = attention.bias; bias.defined()) {
    const int64_t reach = bias.size(1) / 2;
    const at::Tensor offsets =
        places.sub(positions).add_(reach).clamp_(0, 2 * reach);
    mask = bias.index_select(1, offsets.view(-1))
               .view({attention.heads, mask.size(0), -1, aligned})
               .transpose(0, 1)
               .add(mask)
               .contiguous();
  }
  return mask.narrow(3, 0, keys);
}

}  // namespace

PaddedPlan::PaddedPlan(const AttentionPlan& plan, bool biased)
    : groups_(plan.groups()),
      most_keys_(plan.MostKeys()),
      triangular_(plan.causal && !biased) {
  const int32_t most_queries = plan.MostQueries();
  std::array<std::vector<int32_t>, 5> lists;
  auto& [query_rows, key_rows, output_rows, visible, positions] = lists;
  for (int g = 0; g < groups_; ++g) {
    const int32_t queries = plan.query_offsets[g + 1] - plan.query_offsets[g];
    const int32_t keys = plan.key_offsets[g + 1] - plan.key_offsets[g];
    triangular_ = triangular_ && queries <= keys;
    if (!plan.causal) visible.push_back(keys);
    // Padding repeats a real row, so that it holds no NaN.
    for (int32_t i = 0; i < most_queries; ++i) {
      query_rows.push_back(plan.query_offsets[g] + std::min(i, queries - 1));
      if (plan.causal) visible.push_back(std::min(i + 1, keys));
      if (biased) positions.push_back(keys - queries + i);
      if (i < queries) output_rows.push_back(g * most_queries + i);
    }
    for (int32_t i = 0; i < most_keys_; ++i) {
      key_rows.push_back(
          plan.key_rows[plan.key_offsets[g] + std::min(i, keys - 1)]);
    }
  }
  if (IsIdentity(query_rows)) query_rows = output_rows = {};
  if (IsIdentity(key_rows)) key_rows.clear();
  if (triangular_ || (!biased && std::ranges::min(visible) == most_keys_))
    visible.clear();
  for (size_t i = 0; i < lists.size(); ++i) {
    sizes_[i] = std::ssize(lists[i]);
    indices_.insert(indices_.end(), lists[i].begin(), lists[i].end());
  }
}

PaddedAttention::PaddedAttention(const PaddedPlan& plan,
                                 const at::Tensor& indices,
                                 const Options& options)
    : groups_(plan.groups_),
      most_keys_(plan.most_keys_),
      heads_(options.heads),
      scale_(options.scale),
      triangular_(plan.triangular_) {
  // cuDNN plans anew for each shape, and ours change at every step.
  static std::once_flag once;
  std::call_once(once, [] { at::globalContext().setSDPUseCuDNN(false); });

  const std::vector<at::Tensor> lists = indices.split_with_sizes(plan.sizes_);
  query_rows_ = lists[0];
  key_rows_ = lists[1];
  output_rows_ = lists[2];
  const auto by_group = [this](const at::Tensor& list) {
    return list.view({groups_, 1, list.numel() / groups_, 1});
  };
  if (lists[3].numel() > 0)
    mask_ = Mask(by_group(lists[3]), by_group(lists[4]), most_keys_, options);
}

at::Tensor PaddedAttention::operator()(const at::Tensor& queries,
                                       const at::Tensor& keys) const {
  const int64_t width = queries.size(1);
  const int64_t head = width / heads_;
  const at::Tensor query =  // [G, H, Q, D/H]
      Gather(queries, query_rows_)
          .view({groups_, -1, heads_, head})
          .transpose(1, 2);
  at::Tensor seen = Gather(keys, key_rows_);
  // A cache has rows to spare.
  if (seen.size(0) > groups_ * most_keys_)
    seen = seen.narrow(0, 0, groups_ * most_keys_);
  const std::vector<at::Tensor> key_value =  // 2 of [G, K, H, D/H]
      seen.view({groups_, -1, 2, heads_, head}).unbind(2);
  const at::Tensor attended = at::scaled_dot_product_attention(
      query, key_value[0].transpose(1, 2), key_value[1].transpose(1, 2), mask_,
      /*dropout_p=*/0, triangular_, scale_);
  return Gather(attended.transpose(1, 2).reshape({-1, width}), output_rows_);
}

}  // namespace tokendrop
