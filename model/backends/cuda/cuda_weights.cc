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
  Joined biases{.filler = parts[0].bias.empty() ? 0 : kNever};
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
          .bias = LoadRounded(biases),
          .in = static_cast<int>(in),
          .width = static_cast<int>(biases.count)};
}

CudaKernels::Norm CudaWeights::LoadNorm(const AffineNames& names) {
  const auto load = [&](const std::string& name) {
    std::vector<float> values(shapes_.at(names.weight)[0]);
    if (!name.empty())
      status_.Update((*read_)(name, 0, absl::MakeSpan(values)));
    for (float& x : values) x *= names.scale;
    return LoadExact(values);
  };
  return {.weight = load(names.weight), .bias = load(names.bias)};
}

CudaKernels::Bias CudaWeights::LoadBias(const std::string& name,
                                        absl::Span<const int32_t> buckets) {
  const absl::StatusOr<HostTensor> bias =
      ReadTensor(*read_, {name, shapes_.at(name)});
  status_.Update(bias.status());
  return bias.ok() ? LoadExact(SpreadBias(*bias, buckets)) : nullptr;
}

gpu::Memory CudaWeights::LoadExact(absl::Span<const float> values) {
  gpu::Memory memory =
      stream_->Allocate(gpu::Side::kCard, values.size() * sizeof(float));
  for (size_t at = 0; at < values.size() && status().ok();
       at += kValuesAtOnce) {
    const absl::Span<const float> part = values.subspan(at, kValuesAtOnce);
    std::ranges::copy(part, on_host_.as<float>());
    stream_->Copy(on_host_.as<float>(), static_cast<float*>(memory.get()) + at,
                  part.size() * sizeof(float));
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
