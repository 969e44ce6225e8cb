#include "train/kernels/fused_kernels.h"

#include <c10/core/GradMode.h>

#include <algorithm>
#include <atomic>
#include <numeric>
#include <vector>

#include "train/kernels/cpu_product.h"
#include "train/kernels/custom_operation.h"

namespace tokendrop {
namespace {

using Gradients = std::vector<at::Tensor>;

// Below this share of values above zero, skipping the zeros beats BLAS.
constexpr double kMostSparseShare = 0.2;

// The sizes of a row's gradients by its logits add up to 2 at most, so this
// leaves about 1,000 of them at most.
constexpr float kLeastSampled = 1.0F / 512;

// A row of sums for each thread.
at::Tensor ThreadSums(const at::Tensor& like, int64_t width) {
  return like.new_zeros({ThreadCount(), width});
}

at::Tensor BiasOrZeros(const at::Tensor& bias, const at::Tensor& weight) {
  return bias.defined() ? bias : weight.new_zeros({weight.size(0)});
}

// Returns how many values a ReLU left above zero.
size_t LinearForward(const CpuProduct& product, const simd::Epilogue& epilogue,
                     const at::Tensor& y) {
  const int64_t rows = y.size(0);
  const size_t width = y.size(1);
  const int64_t step = product.rows_at_once();
  std::atomic<size_t> active = 0;
  for (int64_t first = 0; first < rows; first += step) {
    const int64_t count = std::min(step, rows - first);
    product.Forward(first, y.narrow(0, first, count));
    ShareOut(first, first + count, [&](int, size_t from, size_t to) {
      active += simd::FinishLinear({from, to, width}, epilogue, RowData(y));
    });
  }
  return active;
}

Gradients LinearBackward(CpuProduct product, const at::Tensor& dy,
                         const simd::EpilogueGradient& epilogue) {
  const int64_t rows = dy.size(0);
  const int64_t width = dy.size(1);
  const int64_t step = product.rows_at_once();
  const at::Tensor sums = ThreadSums(dy, width);
  const bool masks = epilogue.relu || epilogue.dropout.rate > 0;
  const at::Tensor masked = masks ? dy.new_empty({step, width}) : at::Tensor();
  for (int64_t first = 0; first < rows; first += step) {
    const int64_t count = std::min(step, rows - first);
    ShareOut(first, first + count, [&](int thread, size_t from, size_t to) {
      simd::EpilogueGradient mine = epilogue;
      mine.product = RowData(masked, static_cast<int64_t>(from) - first);
      mine.bias = RowData(sums, thread);
      simd::FinishLinearBackward({from, to, static_cast<size_t>(width)}, mine);
    });
    product.Backward(
        first, masks ? masked.narrow(0, 0, count) : dy.narrow(0, first, count));
  }
  Gradients gradients = product.Gradients();
  gradients.push_back(sums.sum(0));
  return gradients;
}

}  // namespace

FusedKernels::FusedKernels(const ModelConfig& config, double dropout,
                           uint64_t seed, Precision precision)
    : plain_(config, at::device(at::kCPU).dtype(at::kFloat)),
      config_(config),
      dropout_(static_cast<float>(dropout)),
      random_(seed),
      precision_(precision) {}

at::Tensor FusedKernels::Embed(const Linear& table,
                               absl::Span<const TokenId> ids,
                               absl::Span<const int32_t> positions) {
  // The backward pass applies the same mask and scale as the forward pass.
  const auto drop = [dropout = NextDropout()](const at::Tensor& x) {
    at::Tensor y = x.clone();
    const at::Tensor bias = x.new_zeros({x.size(1)});
    ShareOut(0, x.size(0), [&](int, size_t from, size_t to) {
      simd::FinishLinear({from, to, static_cast<size_t>(x.size(1))},
                         {.dropout = dropout, .bias = RowData(bias)},
                         RowData(y));
    });
    return y;
  };
  const at::Tensor x = plain_.Embed({table.weight}, ids, positions);
  return Differentiable({x}, [&]() -> Differentiated {
    return {drop(x),
            [drop](const at::Tensor& dy) { return Gradients{drop(dy)}; }};
  });
}

at::Tensor FusedKernels::Apply(const Linear& layer, const Matrix& x,
                               Activation activation) {
  if (activation != Activation::kNone && activation != Activation::kRelu)
    return AtenKernels::Activate(Fused(layer, x, {}, {}), activation);
  return Fused(layer, x, {}, {.relu = activation == Activation::kRelu});
}

at::Tensor FusedKernels::ApplyAndAdd(const Linear& layer, const Matrix& x,
                                     const Matrix& residual) {
  return Fused(layer, x, residual, {.dropout = NextDropout()});
}

at::Tensor FusedKernels::Fused(const Linear& layer, const Matrix& x,
                               const Matrix& residual,
                               simd::Epilogue epilogue) {
  const at::Tensor bias = BiasOrZeros(layer.bias, layer.weight);
  std::vector<at::Tensor> inputs = CpuProduct::Inputs(x, layer);
  inputs.push_back(bias);
  if (residual.defined()) inputs.push_back(residual);
  epilogue.bias = RowData(bias);
  epilogue.residual = RowData(residual);
  bool sparse = false;
  at::Tensor result = Differentiable(inputs, [&]() -> Differentiated {
    CpuProduct product(
        x, layer,
        {.sparse_input = x.is_same(sparse_output_), .precision = precision_});
    const at::Tensor y = x.new_empty({x.size(0), layer.weight.size(0)});
    const auto active =
        static_cast<double>(LinearForward(product, epilogue, y));
    sparse = epilogue.relu &&
             active < kMostSparseShare * static_cast<double>(y.numel());
    if (sparse) product.ExpectSparseGradient();
    // Keeping no more than is needed lets the next layer reuse warm memory.
    return {y, [product, epilogue,
                kept = epilogue.relu ? y : at::Tensor()](const at::Tensor& dy) {
              Gradients gradients = LinearBackward(product, dy,
                                                   {.relu = epilogue.relu,
                                                    .dropout = epilogue.dropout,
                                                    .y = RowData(kept),
                                                    .dy = RowData(dy)});
              if (epilogue.residual != nullptr) gradients.push_back(dy);
              return gradients;
            }};
  });
  sparse_output_ = sparse ? result : at::Tensor();
  return result;
}

at::Tensor FusedKernels::Normalize(const Norm& norm, const Matrix& x) const {
  const size_t width = x.size(1);
  const at::Tensor bias = BiasOrZeros(norm.bias, norm.weight);
  const simd::Normalization how{.weight = RowData(norm.weight),
                                .epsilon = config_.norm_epsilon,
                                .centres = !config_.rms_norm};
  const auto backward = [x, weight = norm.weight, how,
                         width](const at::Tensor& dy) {
    const at::Tensor of_x = x.new_empty(x.sizes());
    const at::Tensor of_weight = ThreadSums(x, weight.size(0));
    const at::Tensor of_bias = ThreadSums(x, x.size(1));
    ShareOut(0, x.size(0), [&](int thread, size_t from, size_t to) {
      simd::LayerNormBackward({from, to, width}, RowData(x), how,
                              {.dy = RowData(dy),
                               .x = RowData(of_x),
                               .weight = RowData(of_weight, thread),
                               .bias = RowData(of_bias, thread)});
    });
    return Gradients{of_x, of_weight.sum(0), of_bias.sum(0)};
  };
  return Differentiable({x, norm.weight, bias}, [&]() -> Differentiated {
    const at::Tensor y = x.new_empty(x.sizes());
    ShareOut(0, x.size(0), [&](int, size_t from, size_t to) {
      simd::LayerNorm({from, to, width}, RowData(x), how, RowData(bias),
                      RowData(y));
    });
    return {y, backward};
  });
}

// The gradients are worked out along with the loss, while the logits are at
// hand, and the backward pass only scales them.
at::Tensor FusedKernels::CrossEntropy(const Linear& output, const Matrix& x,
                                      absl::Span<const TokenId> labels,
                                      double smoothing) {
  const int64_t rows = x.size(0);
  const int64_t width = output.weight.size(0);
  const at::Tensor bias = BiasOrZeros(output.bias, output.weight);
  const bool wants_gradients = c10::GradMode::is_enabled();
  return Differentiable({x, output.weight, bias}, [&]() -> Differentiated {
    CpuProduct product(x, output, {.precision = precision_});
    // A row's gradient is a few large values among thousands of tiny ones,
    // which int8 would round away. A sample of them is cheaper, and unbiased.
    const bool samples = wants_gradients && precision_ == Precision::kInt8;
    if (samples) product.ExpectSparseGradient();
    const int64_t step = product.rows_at_once();
    const at::Tensor scratch = x.new_empty({step, width});
    const at::Tensor sums = ThreadSums(x, width);
    std::vector<double> losses(ThreadCount());
    for (int64_t first = 0; first < rows; first += step) {
      const int64_t count = std::min(step, rows - first);
      const at::Tensor logits = scratch.narrow(0, 0, count);
      product.Forward(first, logits);
      const simd::Thinning thinning{kLeastSampled,
                                    samples ? random_.Next() : 0};
      ShareOut(0, count, [&](int thread, size_t from, size_t to) {
        losses[thread] +=
            simd::SoftmaxLoss({from, to, static_cast<size_t>(width)},
                              {.logits = RowData(logits),
                               .bias = RowData(bias),
                               .labels = &labels[first],
                               .smoothing = static_cast<float>(smoothing),
                               .bias_gradient = RowData(sums, thread)});
        if (samples)
          simd::Thin({from, to, static_cast<size_t>(width)}, thinning,
                     RowData(logits));
      });
      if (wants_gradients) product.Backward(first, logits);
    }
    return {x.new_full({}, std::reduce(losses.begin(), losses.end())),
            [unscaled = product.Gradients(), sums](const at::Tensor& scale) {
              Gradients gradients = unscaled;
              gradients.push_back(sums.sum(0));
              for (const at::Tensor& gradient : gradients) {
                if (gradient.defined()) gradient.mul_(scale);
              }
              return gradients;
            }};
  });
}

}  // namespace tokendrop
