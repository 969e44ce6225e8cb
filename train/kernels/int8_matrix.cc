#include "train/kernels/int8_matrix.h"

#include <algorithm>
#include <memory>
#include <vector>

#include "model/backends/cpu/cpu_weights.h"
#include "model/backends/cpu/simd/amx.h"
#include "train/kernels/cpu_product.h"
#include "train/kernels/custom_operation.h"

namespace tokendrop {
namespace {

CpuKernels::Linear PackInInt8(const at::Tensor& weight, bool sparse) {
  const WeightReader read = [&](const std::string&, int64_t first,
                                absl::Span<float> values) {
    std::copy_n(RowData(weight) + first, values.size(), values.data());
    return absl::OkStatus();
  };
  return CpuWeights({{"weight", weight.sizes().vec()}}, read,
                    Packing::kRotatedInt8)
      .Pack({{"weight"}}, sparse);
}

// `x` has `rows` dense rows, and the rows of `y` are whole blocks.
void ApplyToRows(const simd::PackedLayer& layer, const float* x, size_t rows,
                 float* y) {
  std::vector<float> row(simd::Rows::Stride(layer.in));
  const size_t stride = simd::QuantizedRows::Stride(layer.in);
  std::vector<uint8_t> levels((rows + simd::Amx::kRows) * stride);
  std::vector<simd::QuantizedRows::Grid> grids(rows);
  const simd::QuantizedRows quantized{levels.data(), grids.data()};
  for (size_t r = 0; r < rows; ++r)
    simd::Quantize(layer, x + r * layer.in, row.data(), quantized, r);
  simd::Linear({.layer = &layer,
                .x = {.count = rows, .width = layer.in},
                .quantized = quantized,
                .first_block = 0,
                .end_block = layer.blocks(),
                .y = y,
                .y_stride = layer.blocks() * simd::kBlock,
                .residual = nullptr,
                .activation = Activation::kNone});
}

// The same for a layer that skips the zeros of `x`.
void ApplyToSparseRows(const simd::PackedLayer& layer, float* x, size_t rows,
                       float* y) {
  const simd::Rows shape{.count = rows, .width = layer.in};
  const size_t places = simd::SparseRows::Places(shape);
  const auto columns = std::make_unique_for_overwrite<int32_t[]>(places);
  const auto levels = std::make_unique_for_overwrite<int16_t[]>(places);
  std::vector<float> values(simd::Rows::Stride(layer.in));
  std::vector<float> scales(rows);
  std::vector<size_t> starts = {0};
  // One by one, as they are not padded.
  for (size_t r = 0; r < rows; ++r) {
    size_t own[2] = {};
    simd::DropZeros({x + r * layer.in, 1, layer.in},
                    {values.data(), &columns[starts[r]], own,
                     &levels[starts[r]], &scales[r]});
    starts.push_back(starts[r] + own[1]);
  }
  const size_t stride = layer.blocks() * simd::kBlock;
  std::fill_n(y, rows * stride, 0);
  simd::SparseLinear(
      {.layer = &layer,
       .x = shape,
       .end_block = layer.blocks(),
       .y = y,
       .y_stride = stride,
       .residual = y},
      {nullptr, columns.get(), starts.data(), levels.get(), scales.data()});
}

}  // namespace

Int8Matrix::Int8Matrix(const at::Tensor& weight, bool for_sparse_inputs)
    : layer_(PackInInt8(weight, for_sparse_inputs)) {}

void Int8Matrix::Apply(const at::Tensor& x, const at::Tensor& y) const {
  const simd::PackedLayer& layer = layer_.packed;
  const auto width = static_cast<int64_t>(layer.blocks() * simd::kBlock);
  const at::Tensor padded =
      width == y.size(1) ? y : y.new_empty({y.size(0), width});
  ShareOut(0, x.size(0), [&](int, size_t first, size_t end) {
    const auto row = static_cast<int64_t>(first);
    if (first == end) return;
    if (layer.sparse) {
      ApplyToSparseRows(layer, RowData(x, row), end - first,
                        RowData(padded, row));
    } else {
      ApplyToRows(layer, RowData(x, row), end - first, RowData(padded, row));
    }
  });
  if (!padded.is_same(y)) y.copy_(padded.narrow(1, 0, y.size(1)));
}

}  // namespace tokendrop
