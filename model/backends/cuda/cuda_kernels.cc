#include "model/backends/cuda/cuda_kernels.h"

#include <algorithm>
#include <utility>

namespace tokendrop {

CudaKernels::CudaKernels(const ModelConfig& config, gpu::Memory positions,
                         gpu::Stream& stream)
    : config_(config),
      positions_(std::move(positions)),
      stream_(&stream),
      number_bytes_(gpu::SizeOf(stream.type())) {}

void CudaKernels::BeginPass(const gpu::Row* rows, int count) {
  rows_ = rows;
  count_ = count;
  Reserve(residual_, config_.width * sizeof(float));
}

void* CudaKernels::Reserve(gpu::Buffer& buffer, size_t row_bytes) {
  // Each move costs the recordings, so the small sizes are skipped.
  constexpr int kFewestRows = 256;
  moved_ |= buffer.Reserve(*stream_, std::max(count_, kFewestRows) * row_bytes);
  return buffer.as<void>();
}

CudaKernels::Matrix CudaKernels::NewMatrix(int width) {
  const auto free = std::ranges::find(scratch_, false, &Scratch::in_use);
  Scratch& scratch = free != scratch_.end() ? *free : scratch_.emplace_back();
  scratch.in_use = true;
  return {.values = Reserve(scratch.buffer, width * number_bytes_),
          .width = width,
          .scratch = std::unique_ptr<Scratch, Release>(&scratch)};
}

CudaKernels::Matrix CudaKernels::Embed(const Linear& table) {
  Matrix out = NewMatrix(config_.width);
  stream_->Start(
      gpu::Embed{.rows = rows_,
                 .table = table.weight.get(),
                 .positions = static_cast<const float*>(positions_.get()),
                 .scale = static_cast<float>(config_.EmbeddingScale()),
                 .residual = residual_.as<float>(),
                 .out = out.values,
                 .count = count_,
                 .width = out.width});
  return out;
}

void CudaKernels::Multiply(const Linear& layer, const Matrix& x, bool relu,
                           void* out) {
  stream_->Multiply({.x = x.values,
                     .weight = layer.weight.get(),
                     .bias = layer.bias.get(),
                     .relu = relu,
                     .out = out,
                     .count = count_,
                     .in = layer.in,
                     .width = layer.width});
}

CudaKernels::Matrix CudaKernels::Apply(const Linear& layer, const Matrix& x,
                                       Activation activation) {
  Matrix out = NewMatrix(layer.width);
  Multiply(layer, x, activation == Activation::kRelu, out.values);
  const auto activate = [&](gpu::Activate::Kind kind) {
    stream_->Start(
        gpu::Activate{out.values, kind, int64_t{count_} * out.width});
  };
  using enum gpu::Activate::Kind;
  if (activation == Activation::kSwish) activate(kSwish);
  if (activation == Activation::kGelu) activate(kGelu);
  if (activation == Activation::kGeluTanh) activate(kGeluTanh);
  return out;
}

CudaKernels::Matrix CudaKernels::Gate(const Matrix& x, const Matrix& gate) {
  Matrix out = NewMatrix(x.width);
  stream_->Start(gpu::Gate{x.values, gate.values, out.values,
                           int64_t{count_} * out.width});
  return out;
}

CudaKernels::Matrix CudaKernels::ApplyAndAdd(const Linear& layer,
                                             const Matrix& x,
                                             const Matrix& /*residual*/) {
  Matrix out = Apply(layer, x);
  out.is_addend = true;
  return out;
}

CudaKernels::Matrix CudaKernels::Normalize(const Norm& norm, const Matrix& x) {
  Matrix out = NewMatrix(x.width);
  stream_->Start(gpu::AddAndNormalize{
      .addend = x.is_addend ? x.values : nullptr,
      .weight = static_cast<const float*>(norm.weight.get()),
      .bias = static_cast<const float*>(norm.bias.get()),
      .epsilon = config_.norm_epsilon,
      .rms = config_.rms_norm,
      .post_norm = config_.norm == NormPlacement::kPost,
      .residual = residual_.as<float>(),
      .out = out.values,
      .count = count_,
      .width = out.width});
  return out;
}

CudaKernels::Matrix CudaKernels::Attend(const Matrix& queries,
                                        gpu::Attend job) {
  Matrix out = NewMatrix(queries.width);
  job.rows = rows_;
  job.queries = queries.values;
  job.out = out.values;
  job.count = count_;
  job.heads = config_.heads;
  job.head_width = queries.width / config_.heads;
  job.scale = config_.AttentionScale();
  job.reach = config_.max_positions;
  stream_->Start(job);
  return out;
}

CudaKernels::Matrix CudaKernels::AttendToRows(const Matrix& queries,
                                              const Matrix& keys,
                                              const Bias& bias) {
  return Attend(queries,
                {.cache = keys.values,
                 .relative_bias = static_cast<const float*>(bias.get())});
}

CudaKernels::Matrix CudaKernels::AttendToHistory(const Matrix& queries,
                                                 const Matrix& keys,
                                                 const Bias& bias,
                                                 void* cache) {
  return Attend(queries,
                {.fresh = keys.values,
                 .cache = cache,
                 .relative_bias = static_cast<const float*>(bias.get())});
}

CudaKernels::Matrix CudaKernels::AttendToSource(const Matrix& queries,
                                                void* cache) {
  return Attend(queries, {.to_source = true, .cache = cache});
}

void CudaKernels::Store(const Matrix& keys, void* cache) {
  stream_->Start(gpu::Store{.rows = rows_,
                            .keys = keys.values,
                            .cache = cache,
                            .count = count_,
                            .width = keys.width});
}

void CudaKernels::Choose(const Linear& output, const Matrix& x,
                         gpu::Choice* choices) {
  void* logits = Reserve(logits_, output.width * number_bytes_);
  Multiply(output, x, /*relu=*/false, logits);
  stream_->Start(gpu::Choose{.rows = rows_,
                             .logits = logits,
                             .out = choices,
                             .count = count_,
                             .width = output.width});
}

}  // namespace tokendrop
