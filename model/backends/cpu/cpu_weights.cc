#include "model/backends/cpu/cpu_weights.h"

#include <algorithm>
#include <utility>

#include "absl/log/absl_check.h"

namespace tokendrop {

using simd::kBlock;
using simd::RoundUp;

CpuWeights::CpuWeights(const std::vector<TensorSpec>& table,
                       const WeightReader& read, Packing packing, bool has_relu,
                       FirstPass first_pass)
    : read_(&read),
      packing_(packing),
      has_relu_(has_relu),
      first_pass_(first_pass) {
  // More than is needed, which costs nothing until it is touched. Fetching
  // ahead points up to a block past the end.
  size_t values = 0;
  for (const TensorSpec& spec : table) {
    shapes_[spec.name] = spec.shape;
    if (spec.shape.size() == 2)
      values += (spec.shape[0] + 2 * kBlock) * (spec.shape[1] + kBlock);
  }
  memory_->Reserve(values * sizeof(float));
}

template <typename T>
T* CpuWeights::Take(size_t count) {
  char* start = memory_->data<char>() + taken_;
  taken_ += count * sizeof(T);
  ABSL_CHECK_LE(taken_, memory_->size());
  return reinterpret_cast<T*>(start);
}

void CpuWeights::Read(const std::string& name, size_t first,
                      absl::Span<float> values) {
  if (status_.ok())
    status_ = (*read_)(name, static_cast<int64_t>(first), values);
}

void CpuWeights::HalveIfExact(simd::PackedLayer& layer) {
  const size_t count = RoundUp(layer.out, kBlock) * layer.in;
  if (!simd::FitHalves({layer.weights, count})) return;
  layer.halves = reinterpret_cast<uint16_t*>(layer.weights);
  simd::RoundToHalves(layer.weights, count, layer.halves);
  layer.weights = nullptr;
  // The next layer takes the other half, and expects zeros there.
  std::fill_n(layer.halves + count, count, 0);
  taken_ -= count * sizeof(uint16_t);
}

CpuKernels::Linear CpuWeights::LoadTable(const AffineNames& names) {
  const std::vector<int64_t>& shape = shapes_.at(names.weight);
  const size_t in = shape[1];
  std::vector<float> bias(shape[0]);
  Read(names.bias, 0, absl::MakeSpan(bias));
  auto table = std::make_shared<const OutputTable>(
      first_pass_, in, std::move(bias),
      [&](size_t first, absl::Span<float> rows) {
        Read(names.weight, first * in, rows);
        if (!status_.ok()) std::ranges::fill(rows, 0);  // They may be NaN.
      });
  return {.packed = {.in = in, .out = table->out()}, .table = table};
}

CpuKernels::Linear CpuWeights::LoadLinear(
    const std::vector<AffineNames>& parts) {
  if (first_pass_ != FirstPass::kNone && parts[0].bias == kOutputBias)
    return LoadTable(parts[0]);
  // Plain int8 is quick enough on dense inputs, and needs no rotation that
  // would fill in their zeros.
  return Pack(parts, has_relu_ && packing_ != Packing::kInt8 &&
                         parts[0].weight.ends_with(".fc2.weight"));
}

CpuKernels::Linear CpuWeights::Pack(const std::vector<AffineNames>& parts,
                                    bool sparse) {
  const std::vector<int64_t>& shape = shapes_.at(parts[0].weight);
  const size_t outputs = shape[0];
  simd::PackedLayer layer{.in = static_cast<size_t>(shape[1]),
                          .out = outputs * parts.size()};
  const size_t padded = RoundUp(layer.out, kBlock);
  layer.sparse = sparse;
  layer.bias = Take<float>(padded);
  if (packing_ != Packing::kFp32) {
    layer.rotated = packing_ == Packing::kRotatedInt8 && !layer.sparse &&
                    layer.in % simd::kLeastRotated == 0;
    layer.scales = Take<float>(padded);
    layer.level_sums = Take<int32_t>(padded);
    layer.levels =
        Take<int8_t>(padded * RoundUp(layer.in, simd::PackedLayer::kRun));
  } else {
    layer.weights = Take<float>(padded * layer.in);
  }
  std::vector<float> rows(kBlock * layer.in);
  for (size_t p = 0; p < parts.size(); ++p) {
    if (!parts[p].bias.empty())
      Read(parts[p].bias, 0, {layer.bias + p * outputs, outputs});
    for (size_t first = 0; first < outputs; first += kBlock) {
      const size_t count = std::min(kBlock, outputs - first);
      Read(parts[p].weight, first * layer.in, {rows.data(), count * layer.in});
      for (size_t r = 0; r < count && status_.ok(); ++r) {
        float* row = &rows[r * layer.in];
        if (layer.rotated) simd::Rotate(row, layer.in, row);
        simd::PackOutput(row, p * outputs + first + r, layer);
      }
    }
  }
  if (!layer.in_int8()) HalveIfExact(layer);
  return {.packed = layer, .memory = memory_};
}

CpuKernels::Norm CpuWeights::LoadNorm(const AffineNames& names) {
  const std::vector<float> zeros(shapes_.at(names.weight)[0]);
  CpuKernels::Norm norm{.weight = zeros, .bias = zeros};
  Read(names.weight, 0, absl::MakeSpan(norm.weight));
  if (!names.bias.empty()) Read(names.bias, 0, absl::MakeSpan(norm.bias));
  for (float& x : norm.weight) x *= names.scale;
  for (float& x : norm.bias) x *= names.scale;
  return norm;
}

CpuKernels::Bias CpuWeights::LoadBias(const std::string& name,
                                      absl::Span<const int32_t> buckets) {
  HostTensor bias{.shape = shapes_.at(name)};
  bias.values.resize(ValueCount(bias.shape));
  Read(name, 0, absl::MakeSpan(bias.values));
  return SpreadBias(bias, buckets);
}

}  // namespace tokendrop
