#include "model/backends/cuda/cuda_weights.h"

#include <algorithm>

#include "model/transformer/rows.h"
#include "model/transformer/weight_reader.h"

namespace tokendrop {
namespace {

constexpr int64_t kValuesAtOnce = 1 << 20;

}  // namespace

CudaWeights::CudaWeights(const std::vector<TensorSpec>& table,
                         const WeightReader& read, gpu::Stream& stream)
    : read_(&read), stream_(&stream) {
  for (const TensorSpec& spec : table) shapes_[spec.name] = spec.shape;
  on_card_.Reserve(stream, kValuesAtOnce * sizeof(float));
  on_host_.Reserve(stream, kValuesAtOnce * sizeof(float));
}

CudaKernels::Linear CudaWeights::LoadLinear(
    const std::vector<AffineNames>& parts) {
  Joined weights;
  Joined biases{.filler = kNever};
  int64_t width = 0;
  for (const AffineNames& part : parts) {
    weights.names.push_back(part.weight);
    if (!part.bias.empty()) biases.names.push_back(part.bias);
    width += shapes_.at(part.weight)[0];
  }
  const int64_t in = shapes_.at(parts[0].weight)[1];
  biases.count = (width + gpu::kPack - 1) / gpu::kPack * gpu::kPack;
  weights.count = biases.count * in;
  return {.weight = LoadRounded(weights),
          .bias = biases.names.empty() ? nullptr : LoadRounded(biases),
          .in = static_cast<int>(in),
          .width = static_cast<int>(biases.count)};
}

CudaKernels::Norm CudaWeights::LoadNorm(const AffineNames& names) {
  const int64_t width = shapes_.at(names.weight)[0];
  return {.weight = LoadExact(*read_, names.weight, width),
          .bias = LoadExact(*read_, names.bias, width)};
}

gpu::Memory CudaWeights::LoadPositions(const ModelConfig& config) {
  const HostTensors table = {{"positions", PositionTable(config)}};
  return LoadExact(ReaderOf(table), "positions",
                   int64_t{config.max_positions} * config.width);
}

gpu::Memory CudaWeights::LoadExact(const WeightReader& read,
                                   const std::string& name, int64_t count) {
  gpu::Memory memory =
      stream_->Allocate(gpu::Side::kCard, count * sizeof(float));
  for (int64_t at = 0; at < count && status().ok(); at += kValuesAtOnce) {
    const absl::Span<float> values(on_host_.as<float>(),
                                   std::min(kValuesAtOnce, count - at));
    status_.Update(read(name, at, values));
    stream_->Copy(values.data(), static_cast<float*>(memory.get()) + at,
                  values.size() * sizeof(float));
    stream_->Wait();
  }
  return memory;
}

gpu::Memory CudaWeights::LoadRounded(const Joined& joined) {
  const size_t size = gpu::SizeOf(stream_->type());
  gpu::Memory memory = stream_->Allocate(gpu::Side::kCard, joined.count * size);
  for (int64_t at = 0; at < joined.count && status().ok();
       at += kValuesAtOnce) {
    const int64_t count = std::min(kValuesAtOnce, joined.count - at);
    Read(joined, at, absl::MakeSpan(on_host_.as<float>(), count));
    stream_->Copy(on_host_.as<float>(), on_card_.as<float>(),
                  count * sizeof(float));
    stream_->Start(
        gpu::Convert{.from = on_card_.as<float>(),
                     .to = static_cast<char*>(memory.get()) + at * size,
                     .count = count});
    stream_->Wait();
  }
  return memory;
}

void CudaWeights::Read(const Joined& joined, int64_t first,
                       absl::Span<float> values) {
  for (const std::string& name : joined.names) {
    const int64_t size = ValueCount(shapes_.at(name));
    if (first < size && !values.empty()) {
      const absl::Span<float> part = values.subspan(0, size - first);
      status_.Update((*read_)(name, first, part));
      values.remove_prefix(part.size());
    }
    first = std::max<int64_t>(0, first - size);
  }
  std::ranges::fill(values, joined.filler);
}

}  // namespace tokendrop
