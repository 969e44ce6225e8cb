#include "train/kernels/int8_matrix.h"

#include <algorithm>
#include <vector>

#include "model/backends/cpu/cpu_weights.h"
#include "model/backends/cpu/simd/amx.h"
#include "train/kernels/cpu_product.h"
#include "train/kernels/custom_operation.h"

namespace tokendrop {
namespace {

CpuKernels::Linear PackInInt8(const at::Tensor& weight) {
  const WeightReader read = [&](const std::string&, int64_t first,
                                absl::Span<float> values) {
    std::copy_n(RowData(weight) + first, values.size(), values.data());
    return absl::OkStatus();
  };
  return CpuWeights({{"weight", weight.sizes().vec()}}, read,
                    Packing::kRotatedInt8)
      .LoadLinear({{"weight"}});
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

}  // namespace

Int8Matrix::Int8Matrix(const at::Tensor& weight) : layer_(PackInInt8(weight)) {}

void Int8Matrix::Apply(const at::Tensor& x, const at::Tensor& y) const {
  const simd::PackedLayer& layer = layer_.packed;
  const auto width = static_cast<int64_t>(layer.blocks() * simd::kBlock);
  const at::Tensor padded =
      width == y.size(1) ? y : y.new_empty({y.size(0), width});
  ShareOut(0, x.size(0), [&](int, size_t first, size_t end) {
    const auto row = static_cast<int64_t>(first);
    if (first < end)
      ApplyToRows(layer, RowData(x, row), end - first, RowData(padded, row));
  });
  if (!padded.is_same(y)) y.copy_(padded.narrow(1, 0, y.size(1)));
}

}  // namespace tokendrop
