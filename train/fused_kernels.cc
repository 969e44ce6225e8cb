#include "train/fused_kernels.h"

#include <ATen/ops/addmm.h>
#include <ATen/ops/mm.h>
#include <c10/core/GradMode.h>

#include <algorithm>
#include <memory>
#include <numeric>
#include <vector>

#include "train/custom_operation.h"
#include "train/simd_training.h"

namespace tokendrop {
namespace {

using Gradients = std::vector<at::Tensor>;

float* Data(const at::Tensor& tensor, int64_t row = 0) {
  if (!tensor.defined()) return nullptr;
  return tensor.data_ptr<float>() + row * tensor.stride(0);
}

// A row of sums for each thread.
at::Tensor ThreadSums(const at::Tensor& like, int64_t width) {
  return like.new_zeros({ThreadCount(), width});
}

// Rows to take at a time, so that a product's result is still in the
// second-level cache for what follows. Fewer than 128 would slow the product.
int64_t RowsAtOnce(int64_t rows, int64_t width) {
  constexpr int64_t kCachedValues = 1 << 17;
  const int64_t most =
      std::max<int64_t>(128, kCachedValues / width) * ThreadCount();
  const int64_t runs = (rows + most - 1) / most;
  return (rows + runs - 1) / runs;
}

// The gradients of x W', taken in runs of rows.
struct ProductGradients {
  ProductGradients(const at::Tensor& x, const at::Tensor& weight)
      : x(x),
        weight(weight),
        of_x(x.new_empty(x.sizes())),
        of_weight(x.new_empty(weight.sizes())) {}

  // `gradient` is that of the product's rows from `first` on.
  void Add(int64_t first, const at::Tensor& gradient) {
    const int64_t rows = gradient.size(0);
    at::Tensor part = of_x.narrow(0, first, rows);
    at::mm_out(part, gradient, weight);
    of_weight.addmm_(gradient.t(), x.narrow(0, first, rows),
                     /*beta=*/first == 0 ? 0 : 1);
  }

  at::Tensor x;
  at::Tensor weight;
  at::Tensor of_x;
  at::Tensor of_weight;
};

Gradients LinearBackward(ProductGradients product, const at::Tensor& dy,
                         const simd::EpilogueGradient& epilogue) {
  const int64_t rows = dy.size(0);
  const int64_t width = dy.size(1);
  const int64_t step = RowsAtOnce(rows, width);
  const at::Tensor sums = ThreadSums(dy, width);
  const bool masks = epilogue.relu || epilogue.dropout.rate > 0;
  const at::Tensor masked = masks ? dy.new_empty({step, width}) : at::Tensor();
  for (int64_t first = 0; first < rows; first += step) {
    const int64_t count = std::min(step, rows - first);
    ShareOut(first, first + count, [&](int thread, size_t from, size_t to) {
      simd::EpilogueGradient mine = epilogue;
      mine.product = Data(masked, static_cast<int64_t>(from) - first);
      mine.bias = Data(sums, thread);
      simd::FinishLinearBackward({from, to, static_cast<size_t>(width)}, mine);
    });
    product.Add(
        first, masks ? masked.narrow(0, 0, count) : dy.narrow(0, first, count));
  }
  return {product.of_x, product.of_weight, sums.sum(0)};
}

// `residual` may be undefined.
at::Tensor FusedLinear(const FusedKernels::Linear& layer, const at::Tensor& x,
                       const at::Tensor& residual, simd::Epilogue epilogue) {
  std::vector<at::Tensor> inputs = {x, layer.weight, layer.bias};
  if (residual.defined()) inputs.push_back(residual);
  epilogue.bias = Data(layer.bias);
  epilogue.residual = Data(residual);
  return Differentiable(inputs, [&]() -> Differentiated {
    const int64_t rows = x.size(0);
    const int64_t width = layer.weight.size(0);
    const int64_t step = RowsAtOnce(rows, width);
    const at::Tensor y = x.new_empty({rows, width});
    for (int64_t first = 0; first < rows; first += step) {
      const int64_t count = std::min(step, rows - first);
      at::Tensor part = y.narrow(0, first, count);
      at::mm_out(part, x.narrow(0, first, count), layer.weight.t());
      ShareOut(first, first + count, [&](int, size_t from, size_t to) {
        simd::FinishLinear({from, to, static_cast<size_t>(width)}, epilogue,
                           Data(y));
      });
    }
    // Keeping no more than is needed lets the next layer reuse warm memory.
    return {y, [x, weight = layer.weight, epilogue,
                kept = epilogue.relu ? y : at::Tensor()](const at::Tensor& dy) {
              Gradients result = LinearBackward({x, weight}, dy,
                                                {.relu = epilogue.relu,
                                                 .dropout = epilogue.dropout,
                                                 .y = Data(kept),
                                                 .dy = Data(dy)});
              if (epilogue.residual != nullptr) result.push_back(dy);
              return result;
            }};
  });
}

class SentenceWiseAttention {
 public:
  SentenceWiseAttention(const AttentionPlan& plan, int heads)
      : plan_(std::make_shared<AttentionPlan>(plan)), heads_(heads) {}

  at::Tensor operator()(const at::Tensor& queries,
                        const at::Tensor& keys) const {
    return Differentiable({queries, keys}, [&]() -> Differentiated {
      const at::Tensor y = queries.new_empty(queries.sizes());
      ForEach(queries, keys, [&](const auto& sentence, int query, int) {
        simd::AttendSentence(sentence, Data(y, query));
      });
      return {y, [self = *this, queries, keys](const at::Tensor& dy) {
                return self.Backward(queries, keys, dy);
              }};
    });
  }

 private:
  Gradients Backward(const at::Tensor& queries, const at::Tensor& keys,
                     const at::Tensor& dy) const {
    const at::Tensor of_queries = dy.new_empty(queries.sizes());
    const at::Tensor of_keys = dy.new_empty(keys.sizes());
    ForEach(queries, keys, [&](const auto& sentence, int query, int key) {
      simd::AttendSentenceBackward(sentence, Data(dy, query),
                                   Data(of_queries, query), Data(of_keys, key));
    });
    return {of_queries, of_keys};
  }

  // `work` gets a sentence with its first rows of queries and of keys.
  void ForEach(const at::Tensor& queries, const at::Tensor& keys,
               absl::FunctionRef<void(const simd::SentenceAttention&, int, int)>
                   work) const {
    ShareOut(0, plan_->groups(), [&](int, size_t from, size_t to) {
      for (size_t g = from; g < to; ++g) {
        const int query = plan_->query_offsets[g];
        const int key = plan_->key_offsets[g];
        work({.query_count =
                  static_cast<size_t>(plan_->query_offsets[g + 1] - query),
              .key_count = static_cast<size_t>(plan_->key_offsets[g + 1] - key),
              .width = static_cast<size_t>(queries.size(1)),
              .heads = heads_,
              .causal = plan_->causal,
              .queries = Data(queries, query),
              .keys = Data(keys, key)},
             query, key);
      }
    });
  }

  std::shared_ptr<const AttentionPlan>
      plan_;  // The backward pass needs it too.
  size_t heads_;
};

}  // namespace

FusedKernels::FusedKernels(const ModelConfig& config, double dropout,
                           uint64_t seed)
    : plain_(config, at::device(at::kCPU).dtype(at::kFloat), dropout),
      heads_(config.heads),
      dropout_(static_cast<float>(dropout)),
      random_(seed) {}

at::Tensor FusedKernels::Apply(const Linear& layer, const Matrix& x,
                               Activation activation) {
  if (activation != Activation::kNone && activation != Activation::kRelu)
    return AtenKernels::Apply(layer, x, activation);
  return FusedLinear(layer, x, {}, {.relu = activation == Activation::kRelu});
}

at::Tensor FusedKernels::ApplyAndAdd(const Linear& layer, const Matrix& x,
                                     const Matrix& residual) {
  return FusedLinear(layer, x, residual,
                     {.dropout = {.rate = dropout_, .key = random_.Next()}});
}

at::Tensor FusedKernels::Normalize(const Norm& norm, const Matrix& x) {
  const size_t width = x.size(1);
  const auto backward = [x, weight = norm.weight, width](const at::Tensor& dy) {
    const at::Tensor of_x = x.new_empty(x.sizes());
    const at::Tensor of_weight = ThreadSums(x, x.size(1));
    const at::Tensor of_bias = ThreadSums(x, x.size(1));
    ShareOut(0, x.size(0), [&](int thread, size_t from, size_t to) {
      simd::LayerNormBackward({from, to, width}, Data(x), Data(weight),
                              {.dy = Data(dy),
                               .x = Data(of_x),
                               .weight = Data(of_weight, thread),
                               .bias = Data(of_bias, thread)});
    });
    return Gradients{of_x, of_weight.sum(0), of_bias.sum(0)};
  };
  return Differentiable({x, norm.weight, norm.bias}, [&]() -> Differentiated {
    const at::Tensor y = x.new_empty(x.sizes());
    ShareOut(0, x.size(0), [&](int, size_t from, size_t to) {
      simd::LayerNorm({from, to, width}, Data(x), Data(norm.weight),
                      Data(norm.bias), Data(y));
    });
    return {y, backward};
  });
}

AtenKernels::Attention FusedKernels::Plan(const AttentionPlan& plan) const {
  return SentenceWiseAttention(plan, heads_);
}

// The gradients are worked out along with the loss, while the logits are at
// hand, and the backward pass only scales them.
at::Tensor FusedKernels::CrossEntropy(const Linear& output, const Matrix& x,
                                      absl::Span<const TokenId> labels,
                                      double smoothing) {
  const int64_t rows = x.size(0);
  const int64_t width = output.weight.size(0);
  const at::Tensor bias =
      output.bias.defined() ? output.bias : x.new_zeros({width});
  const bool wants_gradients = c10::GradMode::is_enabled();
  return Differentiable({x, output.weight, bias}, [&]() -> Differentiated {
    const int64_t step = RowsAtOnce(rows, width);
    const at::Tensor scratch = x.new_empty({step, width});
    const at::Tensor sums = ThreadSums(x, width);
    std::vector<double> losses(ThreadCount());
    ProductGradients product(x, output.weight);
    for (int64_t first = 0; first < rows; first += step) {
      const int64_t count = std::min(step, rows - first);
      at::Tensor logits = scratch.narrow(0, 0, count);
      at::mm_out(logits, x.narrow(0, first, count), output.weight.t());
      ShareOut(0, count, [&](int thread, size_t from, size_t to) {
        losses[thread] +=
            simd::SoftmaxLoss({from, to, static_cast<size_t>(width)},
                              {.logits = Data(logits),
                               .bias = Data(bias),
                               .labels = &labels[first],
                               .smoothing = static_cast<float>(smoothing),
                               .bias_gradient = Data(sums, thread)});
      });
      if (wants_gradients) product.Add(first, logits);
    }
    return {x.new_full({}, std::reduce(losses.begin(), losses.end())),
            [product, sums](const at::Tensor& scale) {
              return Gradients{product.of_x.mul_(scale),
                               product.of_weight.mul_(scale),
                               sums.sum(0).mul_(scale)};
            }};
  });
}

}  // namespace tokendrop
