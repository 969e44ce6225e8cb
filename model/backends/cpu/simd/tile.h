// A tile of a matrix product, and how its sums are stored. Highway includes
// this file once for each instruction set.
#if defined(TOKENDROP_MODEL_BACKENDS_CPU_SIMD_TILE_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef TOKENDROP_MODEL_BACKENDS_CPU_SIMD_TILE_H_
#undef TOKENDROP_MODEL_BACKENDS_CPU_SIMD_TILE_H_
#else
#define TOKENDROP_MODEL_BACKENDS_CPU_SIMD_TILE_H_
#endif

#include "model/backends/cpu/simd/layout.h"

HWY_BEFORE_NAMESPACE();
namespace tokendrop::simd::HWY_NAMESPACE {

struct Tile {
  size_t row;
  size_t column;
  size_t first_k;
  size_t end_k;
  const char* weights;  // Those of `column` and `first_k`.
  // The weights to fetch meanwhile, and how far to go on for each line read.
  const char* ahead;
  size_t ahead_step;
};

// With few rows, memory is the limit, and a tile fetches as much as it reads.
// With many, the tiles of a panel share the work of fetching the next.
template <bool kFewRows, size_t kBytesRead>
HWY_INLINE void Prefetch(const char*& ahead, size_t step) {
  constexpr size_t kLines = (kBytesRead + kLine - 1) / kLine;
  for (size_t line = 0; line < (kFewRows ? kLines : (kLines + 3) / 4); ++line) {
    __builtin_prefetch(ahead + line * kLine, /*rw=*/0, /*locality=*/2);
  }
  ahead += step * kBytesRead / kLine;
}

inline size_t OffsetInY(const LinearCall& call, const Tile& tile) {
  return tile.row * call.y_stride + tile.column - call.first_block * kBlock;
}

template <size_t kRows, size_t kVectors, typename Value>
HWY_INLINE void StoreTile(float* y, size_t stride, Value value) {
  HWY_UNROLL(8)
  for (size_t r = 0; r < kRows; ++r) {
    HWY_UNROLL(4)
    for (size_t v = 0; v < kVectors; ++v) {
      Store(value(r, v), y + r * stride + v * kLanes);
    }
  }
}

HWY_NOINLINE inline void ActivateSmoothly(const LinearCall& call, float* y,
                                          size_t rows, size_t columns) {
  for (size_t r = 0; r < rows; ++r, y += call.y_stride) {
    for (size_t c = 0; c < columns; c += kLanes) {
      const Vector x = Load(y + c);
      if (call.activation == Activation::kSwish) Store(Swish(x), y + c);
      if (call.activation == Activation::kGelu) Store(Gelu(x), y + c);
      if (call.activation == Activation::kGeluTanh) Store(GeluTanh(x), y + c);
    }
  }
}

// `sum(r, v)` gives vector v of row r, with its bias.
template <size_t kRows, size_t kVectors, typename Sum>
HWY_INLINE void FinishTile(const LinearCall& call, const Tile& tile, Sum sum) {
  const size_t stride = call.y_stride;
  float* y = call.y + OffsetInY(call, tile);
  if (call.residual != nullptr) {
    const float* residual = call.residual + OffsetInY(call, tile);
    StoreTile<kRows, kVectors>(y, stride, [&](size_t r, size_t v) HWY_ATTR {
      return hn::Add(sum(r, v), Load(residual + r * stride + v * kLanes));
    });
  } else if (call.activation == Activation::kRelu) {
    StoreTile<kRows, kVectors>(y, stride, [&](size_t r, size_t v) HWY_ATTR {
      return hn::Max(Set(0), sum(r, v));
    });
  } else {
    StoreTile<kRows, kVectors>(y, stride, sum);
    if (call.activation != Activation::kNone)
      ActivateSmoothly(call, y, kRows, kVectors * kLanes);
  }
}

}  // namespace tokendrop::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TOKENDROP_MODEL_BACKENDS_CPU_SIMD_TILE_H_
