// The attention of FusedKernels: one sentence at a time, without padding.

#include <memory>
#include <vector>

#include "train/kernels/cpu_product.h"
#include "train/kernels/custom_operation.h"
#include "train/kernels/fused_kernels.h"
#include "train/kernels/simd_training.h"

namespace tokendrop {
namespace {

class SentenceWiseAttention {
 public:
  SentenceWiseAttention(const ModelConfig& config, const AttentionPlan& plan,
                        const at::Tensor& bias)
      : plan_(std::make_shared<AttentionPlan>(plan)),
        heads_(config.heads),
        scale_(config.AttentionScale()),
        bias_(bias.defined() ? bias.contiguous() : bias) {}

  at::Tensor operator()(const at::Tensor& queries,
                        const at::Tensor& keys) const {
    std::vector<at::Tensor> inputs = {queries, keys};
    if (learns_bias()) inputs.push_back(bias_);
    return Differentiable(inputs, [&]() -> Differentiated {
      const at::Tensor y = queries.new_empty(queries.sizes());
      ForEach(queries, keys, [&](const auto& sentence, const Place& place) {
        simd::AttendSentence(sentence, RowData(y, place.query));
      });
      return {y, [self = *this, queries, keys](const at::Tensor& dy) {
                return self.Backward(queries, keys, dy);
              }};
    });
  }

 private:
  // A sentence's first rows, and the thread that has it.
  struct Place {
    int query = 0;
    int key = 0;
    int thread = 0;
  };

  bool learns_bias() const { return bias_.defined() && bias_.requires_grad(); }

  std::vector<at::Tensor> Backward(const at::Tensor& queries,
                                   const at::Tensor& keys,
                                   const at::Tensor& dy) const {
    const at::Tensor of_queries = dy.new_empty(queries.sizes());
    const at::Tensor of_keys = dy.new_empty(keys.sizes());
    const at::Tensor of_bias =
        learns_bias() ? dy.new_zeros({ThreadCount(), bias_.numel()})
                      : at::Tensor();
    ForEach(queries, keys, [&](const auto& sentence, const Place& place) {
      simd::AttendSentenceBackward(sentence,
                                   {.dy = RowData(dy, place.query),
                                    .queries = RowData(of_queries, place.query),
                                    .keys = RowData(of_keys, place.key),
                                    .bias = RowData(of_bias, place.thread)});
    });
    if (!learns_bias()) return {of_queries, of_keys};
    return {of_queries, of_keys, of_bias.sum(0).view(bias_.sizes())};
  }

  void ForEach(
      const at::Tensor& queries, const at::Tensor& keys,
      absl::FunctionRef<void(const simd::SentenceAttention&, const Place&)>
          work) const {
    const size_t reach = bias_.defined() ? bias_.size(1) / 2 : 0;
    ShareOut(0, plan_->groups(), [&](int thread, size_t from, size_t to) {
      for (size_t g = from; g < to; ++g) {
        const int query = plan_->query_offsets[g];
        const int key = plan_->key_offsets[g];
        work({.query_count =
                  static_cast<size_t>(plan_->query_offsets[g + 1] - query),
              .key_count = static_cast<size_t>(plan_->key_offsets[g + 1] - key),
              .width = static_cast<size_t>(queries.size(1)),
              .heads = heads_,
              .causal = plan_->causal,
              .queries = RowData(queries, query),
              .keys = RowData(keys, key),
              .scale = scale_,
              .bias = RowData(bias_),
              .reach = reach},
             {query, key, thread});
      }
    });
  }

  // The backward pass needs it too.
  std::shared_ptr<const AttentionPlan> plan_;
  size_t heads_;
  float scale_;
  at::Tensor bias_;
};

}  // namespace

AtenKernels::Attention FusedKernels::Plan(const AttentionPlan& plan,
                                          const Bias& bias) const {
  return SentenceWiseAttention(config_, plan, bias);
}

}  // namespace tokendrop
