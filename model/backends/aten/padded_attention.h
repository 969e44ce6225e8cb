#ifndef TOKENDROP_MODEL_BACKENDS_ATEN_PADDED_ATTENTION_H_
#define TOKENDROP_MODEL_BACKENDS_ATEN_PADDED_ATTENTION_H_

#include <ATen/core/Tensor.h>

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "model/transformer/rows.h"

// Shapes: G groups, Q most queries and K most keys in a group, R rows.
namespace tokendrop {

// An AttentionPlan as blocks of one size, which LibTorch's attention needs.
class PaddedPlan {
 public:
  // `biased` says that the attention will have a relative bias.
  explicit PaddedPlan(const AttentionPlan& plan, bool biased = false);

  // What PaddedAttention needs on its device.
  const std::vector<int32_t>& indices() const { return indices_; }

 private:
  friend class PaddedAttention;

  int64_t groups_;
  int64_t most_keys_;
  bool triangular_ = false;  // LibTorch's own causal mask is the right one.

  // End to end: the rows of the queries [G * Q], of the keys [G * K] and of the
  // output [R], how many keys are visible [G] or [G * Q], and the queries'
  // positions [G * Q]. A list that would change nothing is empty.
  std::vector<int32_t> indices_;
  std::array<int64_t, 5> sizes_ = {};
};

// Gathers the groups into padded blocks, attends, and drops the padding again.
class PaddedAttention {
 public:
  struct Options {
    int heads;
    double scale;         // Of the scores.
    at::ScalarType type;  // Of the queries.
    at::Tensor bias;      // As SpreadBias gives it, or undefined.
  };

  // `indices` holds those of `plan`.
  PaddedAttention(const PaddedPlan& plan, const at::Tensor& indices,
                  const Options& options);

  at::Tensor operator()(const at::Tensor& queries,
                        const at::Tensor& keys) const;

 private:
  int64_t groups_;
  int64_t most_keys_;
  int64_t heads_;
  double scale_;
  bool triangular_;
  at::Tensor query_rows_;
  at::Tensor key_rows_;
  at::Tensor output_rows_;
  std::optional<at::Tensor>
      mask_;  // [G, heads or 1, Q or 1, K], added to the scores.
};

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_BACKENDS_ATEN_PADDED_ATTENTION_H_
