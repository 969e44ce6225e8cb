// The tiles of a product in int8. Highway includes this file once for each
// instruction set.
#if defined(TOKENDROP_MODEL_BACKENDS_CPU_SIMD_INT_TILES_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef TOKENDROP_MODEL_BACKENDS_CPU_SIMD_INT_TILES_H_
#undef TOKENDROP_MODEL_BACKENDS_CPU_SIMD_INT_TILES_H_
#else
#define TOKENDROP_MODEL_BACKENDS_CPU_SIMD_INT_TILES_H_
#endif

#include <cstring>

#include "model/backends/cpu/simd/tile.h"

HWY_BEFORE_NAMESPACE();
namespace tokendrop::simd::HWY_NAMESPACE {

using Inputs = hn::Vec<decltype(kBytesTag)>;
using Weights = hn::Vec<decltype(kLevelsTag)>;

HWY_INLINE Inputs SetQuad(const uint8_t* levels) {
  int32_t quad = 0;
  std::memcpy(&quad, levels, kQuad);
  return hn::BitCast(kBytesTag, hn::Set(kIntTag, quad));
}

// Adds the products of one run to `sum`.
HWY_INLINE IntVector AddRun(const Inputs (&inputs)[4],
                            const Weights (&weights)[4], IntVector sum) {
  if constexpr (HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3) {
    auto halves = hn::SatWidenMulPairwiseAdd(kShortTag, inputs[0], weights[0]);
    for (size_t q = 1; q < 4; ++q) {
      halves = hn::Add(
          halves, hn::SatWidenMulPairwiseAdd(kShortTag, inputs[q], weights[q]));
    }
    return hn::Add(
        sum, hn::WidenMulPairwiseAdd(kIntTag, halves, hn::Set(kShortTag, 1)));
  } else {
    for (size_t q = 0; q < 4; ++q)
      sum = hn::SumOfMulQuadAccumulate(kIntTag, inputs[q], weights[q], sum);
    return sum;
  }
}

// What the level of row r's zero adds to vector v of its sums, negated.
HWY_INLINE IntVector Offset(const LinearCall& call, const Tile& tile, size_t r,
                            size_t v) {
  return hn::Mul(
      hn::Set(kIntTag, -call.quantized.grids[tile.row + r].zero),
      hn::LoadU(kIntTag, call.layer->level_sums + tile.column + v * kLanes));
}

// `sum(r, v)` gives vector v of row r, with its offset.
template <size_t kRows, size_t kVectors = kIntVectors, typename Sum>
HWY_INLINE void FinishIntTile(const LinearCall& call, const Tile& tile,
                              Sum sum) {
  const QuantizedRows::Grid* grids = call.quantized.grids + tile.row;
  const float* scales = call.layer->scales + tile.column;
  const float* bias = call.layer->bias + tile.column;
  FinishTile<kRows, kVectors>(call, tile, [&](size_t r, size_t v) HWY_ATTR {
    return hn::MulAdd(
        hn::Mul(hn::ConvertTo(kTag, sum(r, v)), Set(grids[r].scale)),
        Load(scales + v * kLanes), Load(bias + v * kLanes));
  });
}

template <size_t kRows, bool kFewRows>
HWY_FLATTEN void IntTile(const LinearCall& call, const Tile& tile) {
  const PackedLayer& layer = *call.layer;
  IntVector sums[kRows][kIntVectors];
  HWY_UNROLL(8)
  for (size_t r = 0; r < kRows; ++r) {
    for (size_t v = 0; v < kIntVectors; ++v)
      sums[r][v] = Offset(call, tile, r, v);
  }
  const auto* panel = reinterpret_cast<const int8_t*>(tile.weights);
  const char* ahead = tile.ahead;
  const size_t stride = QuantizedRows::Stride(layer.in);
  const uint8_t* x = call.quantized.levels + tile.row * stride;
  for (const uint8_t* end = x + tile.end_k; x != end;
       x += kRun, panel += kRun * kIntPanel) {
    Prefetch<kFewRows, kRun * kIntPanel>(ahead, tile.ahead_step);
    Weights weights[kIntVectors][4];
    for (size_t v = 0; v < kIntVectors; ++v) {
      for (size_t q = 0; q < 4; ++q)
        weights[v][q] =
            hn::LoadU(kLevelsTag, panel + (q * kIntPanel + v * kLanes) * kQuad);
    }
    HWY_UNROLL(8)
    for (size_t r = 0; r < kRows; ++r) {
      Inputs inputs[4];
      for (size_t q = 0; q < 4; ++q)
        inputs[q] = SetQuad(x + r * stride + q * kQuad);
      for (size_t v = 0; v < kIntVectors; ++v)
        sums[r][v] = AddRun(inputs, weights[v], sums[r][v]);
    }
  }
  FinishIntTile<kRows>(call, tile,
                       [&](size_t r, size_t v) HWY_ATTR { return sums[r][v]; });
}

// Two panels at once, which takes a third fewer loads for each product.
template <size_t kRows>
HWY_FLATTEN void WideIntTile(const LinearCall& call, const Tile& tile) {
  constexpr size_t kVectors = 2 * kIntVectors;
  IntVector sums[kRows][kVectors];
  HWY_UNROLL(6)
  for (size_t r = 0; r < kRows; ++r) {
    HWY_UNROLL(4)
    for (size_t v = 0; v < kVectors; ++v) sums[r][v] = Offset(call, tile, r, v);
  }
  const auto* panel = reinterpret_cast<const int8_t*>(tile.weights);
  const size_t to_second = tile.end_k * kIntPanel;
  const char* ahead = tile.ahead;
  const size_t stride = QuantizedRows::Stride(call.layer->in);
  const uint8_t* x = call.quantized.levels + tile.row * stride;
  HWY_UNROLL(1)
  for (const uint8_t* end = x + tile.end_k; x != end;
       x += kQuad, panel += kQuad * kIntPanel) {
    Prefetch<false, 2 * kQuad * kIntPanel>(ahead, tile.ahead_step);
    Weights weights[kVectors];
    HWY_UNROLL(4)
    for (size_t v = 0; v < kVectors; ++v) {
      weights[v] = hn::LoadU(kLevelsTag, panel + v / kIntVectors * to_second +
                                             v % kIntVectors * kByteLanes);
    }
    HWY_UNROLL(6)
    for (size_t r = 0; r < kRows; ++r) {
      const Inputs inputs = SetQuad(x + r * stride);
      HWY_UNROLL(4)
      for (size_t v = 0; v < kVectors; ++v) {
        sums[r][v] =
            hn::SumOfMulQuadAccumulate(kIntTag, inputs, weights[v], sums[r][v]);
      }
    }
  }
  FinishIntTile<kRows, kVectors>(
      call, tile, [&](size_t r, size_t v) HWY_ATTR { return sums[r][v]; });
}

}  // namespace tokendrop::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TOKENDROP_MODEL_BACKENDS_CPU_SIMD_INT_TILES_H_
