// The product of two dense matrices.
//
// A tile is some rows of one panel of columns, and its sums stay in registers.

#include <algorithm>

#include "model/backends/cpu/simd/targets.h"
#include "train/kernels/simd_training.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "train/kernels/simd_training_dense.cc"
#include <hwy/foreach_target.h>

#include "model/backends/cpu/simd/math.h"

HWY_BEFORE_NAMESPACE();
namespace tokendrop::simd::HWY_NAMESPACE {
namespace {

constexpr size_t kTileRows = 6;
constexpr size_t kMostVectors = HWY_REGISTERS >= 32 ? 4 : 2;
constexpr size_t kPanel = kMostVectors * kLanes;

// So many rows of a panel stay in the first-level cache, and so many of `a` in
// the second.
constexpr size_t kMostDepth = 128;
constexpr size_t kMostRows = 384;

// Part of `b`, copied together and padded with zeros.
struct Panel {
  HWY_ALIGN float values[kMostDepth * kPanel];
  size_t first_k;
  size_t depth;
  size_t column;
  size_t width;

  // How many values there are from vector `v` of a row on.
  size_t left(size_t v) const { return width - std::min(width, v * kLanes); }
};

template <size_t kRows, size_t kVectors>
HWY_INLINE void MultiplyTile(const DenseProduct& product, const Panel& panel,
                             size_t row, float* y, size_t y_stride) {
  const size_t row_stride = product.a_row_stride;
  const size_t k_stride = product.a_column_stride;
  const float* a = product.a + row * row_stride + panel.first_k * k_stride;
  const bool adds = product.adds || panel.first_k > 0;
  Vector sums[kRows][kVectors];
  for (auto& tile_row : sums) std::fill_n(tile_row, kVectors, Set(0));
  for (size_t k = 0; k < panel.depth; ++k, a += k_stride) {
    const float* b = panel.values + k * kPanel;
    HWY_UNROLL(6)
    for (size_t r = 0; r < kRows; ++r) {
      const Vector factor = Set(a[r * row_stride]);
      HWY_UNROLL(4)
      for (size_t v = 0; v < kVectors; ++v)
        sums[r][v] = hn::MulAdd(factor, Load(b + v * kLanes), sums[r][v]);
    }
  }
  HWY_UNROLL(6)
  for (size_t r = 0; r < kRows; ++r) {
    HWY_UNROLL(4)
    for (size_t v = 0; v < kVectors; ++v) {
      float* to = y + (row + r) * y_stride + panel.column + v * kLanes;
      const size_t left = panel.left(v);
      Store(adds ? hn::Add(sums[r][v], Load(to, left)) : sums[r][v], to, left);
    }
  }
}

template <size_t kVectors>
HWY_INLINE void MultiplyPanel(const Block& block, const DenseProduct& product,
                              Panel& panel, float* y) {
  const size_t width = block.width;
  for (size_t k = 0; k < panel.depth; ++k) {
    const float* b = product.b + (panel.first_k + k) * width + panel.column;
    for (size_t v = 0; v < kVectors; ++v) {
      Store(Load(b + v * kLanes, panel.left(v)),
            panel.values + k * kPanel + v * kLanes);
    }
  }
  size_t row = block.first;
  for (; row + kTileRows <= block.end; row += kTileRows)
    MultiplyTile<kTileRows, kVectors>(product, panel, row, y, width);
  for (; row + 2 <= block.end; row += 2)
    MultiplyTile<2, kVectors>(product, panel, row, y, width);
  if (row < block.end) MultiplyTile<1, kVectors>(product, panel, row, y, width);
}

HWY_FLATTEN void DenseTimesImpl(const Block& block, const DenseProduct& product,
                                float* y) {
  Panel panel;
  for (size_t row = block.first; row < block.end; row += kMostRows) {
    const Block rows{row, std::min(row + kMostRows, block.end), block.width};
    for (size_t k = 0; k < product.depth; k += kMostDepth) {
      panel.first_k = k;
      panel.depth = std::min(kMostDepth, product.depth - k);
      for (size_t column = 0; column < block.width; column += kPanel) {
        panel.column = column;
        panel.width = std::min(kPanel, block.width - column);
        // An adapter's factors are often narrower than a panel.
        if (panel.width <= kPanel / 2) {
          MultiplyPanel<kMostVectors / 2>(rows, product, panel, y);
        } else {
          MultiplyPanel<kMostVectors>(rows, product, panel, y);
        }
      }
    }
  }
}

bool DenseTimesBeatsBlasImpl() {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  return !__builtin_cpu_is("intel");
#else
  return false;
#endif
}

}  // namespace
}  // namespace tokendrop::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tokendrop::simd {

HWY_EXPORT(DenseTimesImpl);
HWY_EXPORT(DenseTimesBeatsBlasImpl);

void DenseTimes(const Block& block, const DenseProduct& product, float* y) {
  HWY_DYNAMIC_DISPATCH(DenseTimesImpl)(block, product, y);
}

bool DenseTimesBeatsBlas() {
  return HWY_DYNAMIC_DISPATCH(DenseTimesBeatsBlasImpl)();
}

}  // namespace tokendrop::simd
#endif  // HWY_ONCE
