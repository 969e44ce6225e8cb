// Puts weights and inputs into the forms that the matrix products read.

#include <algorithm>
#include <bit>
#include <cmath>

#include "model/backends/cpu/simd/simd.h"
#include "model/backends/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/backends/cpu/simd/pack.cc"
#include <hwy/foreach_target.h>

#include "model/backends/cpu/simd/byte_rows.h"

HWY_BEFORE_NAMESPACE();
namespace tokendrop::simd::HWY_NAMESPACE {
namespace {

// Without VNNI, the 8 products of a run that fall into one half of a lane are
// summed in 16 bits. The scale is the finest at which no input can overflow
// them, and is the same with VNNI, so that the results are too.
float WeightScale(const float* weights, size_t in) {
  // Rounding adds at most a half to each of the 8.
  constexpr int kMostLevelSum = INT16_MAX / kTopLevel - 4;
  float scale = 1e-30F;
  for (size_t run = 0; run < in; run += kRun) {
    float sums[2][2] = {};  // By half of the lane, and by sign.
    for (size_t k = run; k < std::min(run + kRun, in); ++k) {
      float& sum = sums[k % kQuad / 2][weights[k] < 0 ? 1 : 0];
      sum += std::abs(weights[k]);
      scale = std::max(
          {scale, sum / kMostLevelSum, std::abs(weights[k]) / kTopLevel});
    }
  }
  return scale;
}

void PackOutputImpl(const float* weights, size_t output,
                    const PackedLayer& layer) {
  if (layer.weights != nullptr) {
    for (size_t k = 0; k < layer.in; ++k)
      layer.weights[FloatIndex(layer, output, k)] = weights[k];
    return;
  }
  if (layer.sparse) {
    float& scale = layer.scales[output] = 1e-30F;
    for (size_t k = 0; k < layer.in; ++k)
      scale = std::max(scale, std::abs(weights[k]) / kTopLevel);
    for (size_t k = 0; k < layer.in; ++k) {
      PackByte(static_cast<int>(std::nearbyint(weights[k] / scale)),
               output % kBlock, SparseLevels(layer, output / kBlock, k));
    }
    return;
  }
  const float scale = layer.scales[output] = WeightScale(weights, layer.in);
  for (size_t k = 0; k < layer.in; ++k) {
    const auto level = static_cast<int8_t>(std::nearbyint(weights[k] / scale));
    layer.levels[LevelIndex(layer, output, k)] = level;
    layer.level_sums[output] += level;
  }
}

void UnpackOutputImpl(const PackedLayer& layer, size_t output, float* weights) {
  if (layer.weights != nullptr) {
    const float* from = layer.weights + FloatIndex(layer, output, 0);
    for (size_t k = 0; k < layer.in; ++k) weights[k] = from[k * kFloatPanel];
    return;
  }
  if (layer.halves != nullptr) {
    const uint16_t* from = layer.halves + HalfIndex(layer, output, 0);
    for (size_t k = 0; k < layer.in; ++k)
      weights[k] = std::bit_cast<float>(uint32_t{from[k * kFloatPanel]} << 16);
    return;
  }
  const int8_t* from = layer.levels + LevelIndex(layer, output, 0);
  const float scale = layer.scales[output];
  for (size_t k = 0; k < layer.in; ++k) {
    const int8_t level = from[k / kQuad * kQuad * kIntPanel + k % kQuad];
    weights[k] = scale * static_cast<float>(level);
  }
}

void RoundToHalvesImpl(const float* from, size_t width, uint16_t* to) {
  const auto round = [&](size_t i) HWY_ATTR {
    return hn::Add(hn::BitCast(kWordTag, Load(from + i)),
                   hn::Set(kWordTag, 0x8000));
  };
  for (size_t i = 0; i < width; i += 2 * kLanes) {
    const auto words =
        hn::Or(hn::ShiftRight<16>(round(i)),
               hn::And(round(i + kLanes), hn::Set(kWordTag, 0xffff0000)));
    hn::StoreU(hn::BitCast(kBf16Tag, words), kBf16Tag, to + i);
  }
}

// Each row's levels span its own range, and one of them is exactly 0.
void QuantizeImpl(const float* values, size_t width,
                  const QuantizedRows& quantized, size_t row) {
  constexpr hn::Rebind<uint8_t, Tag> kLevelTag;
  // Several of each, as a comparison must wait for the one before it.
  constexpr size_t kChains = 4;
  Vector lows[kChains];
  Vector highs[kChains];
  for (size_t c = 0; c < kChains; ++c) lows[c] = highs[c] = Set(0);
  size_t i = 0;
  for (; i + kChains * kLanes <= width; i += kChains * kLanes) {
    for (size_t c = 0; c < kChains; ++c) {
      lows[c] = hn::Min(lows[c], Load(values + i + c * kLanes));
      highs[c] = hn::Max(highs[c], Load(values + i + c * kLanes));
    }
  }
  Vector low = Set(0);
  Vector high = Set(1e-20F);
  for (size_t c = 0; c < kChains; ++c, i += kLanes) {
    const Vector last = i < width ? Load(values + i, width - i) : Set(0);
    low = hn::Min(low, hn::Min(lows[c], last));
    high = hn::Max(high, hn::Max(highs[c], last));
  }
  low = hn::MinOfLanes(kTag, low);
  const Vector scale =
      hn::Div(hn::Sub(hn::MaxOfLanes(kTag, high), low), Set(kTopLevel));
  const Vector inverse = hn::Div(Set(1), scale);
  const Vector zero = hn::Round(hn::Mul(hn::Neg(low), inverse));
  quantized.grids[row] = {hn::GetLane(scale),
                          hn::GetLane(hn::NearestInt(zero))};
  uint8_t* levels = quantized.levels + row * QuantizedRows::Stride(width);
  for (i = 0; i < width; i += kLanes) {
    const Vector level = hn::Min(
        hn::MulAdd(Load(values + i, width - i), inverse, zero), Set(kTopLevel));
    hn::StoreU(hn::DemoteTo(kLevelTag, Nearest(level)), kLevelTag, levels + i);
  }
}

float RoundToLevelsImpl(const float* values, size_t count, int8_t* levels) {
  const float scale = LargestSize(values, count) / kTopLevel;
  StoreLevels(values, count, Set(1 / scale), levels);
  return scale;
}

}  // namespace
}  // namespace tokendrop::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tokendrop::simd {

HWY_EXPORT(PackOutputImpl);
HWY_EXPORT(UnpackOutputImpl);
HWY_EXPORT(RoundToHalvesImpl);
HWY_EXPORT(QuantizeImpl);
HWY_EXPORT(RoundToLevelsImpl);

void PackOutput(const float* weights, size_t output, const PackedLayer& layer) {
  HWY_DYNAMIC_DISPATCH(PackOutputImpl)(weights, output, layer);
}

void UnpackOutput(const PackedLayer& layer, size_t output, float* weights) {
  HWY_DYNAMIC_DISPATCH(UnpackOutputImpl)(layer, output, weights);
}

bool FitHalves(absl::Span<const float> values) {
  return std::ranges::all_of(values, [](float value) {
    return (std::bit_cast<uint32_t>(value) & 0xffff) == 0;
  });
}

void RoundToHalves(const float* from, size_t width, uint16_t* to) {
  HWY_DYNAMIC_DISPATCH(RoundToHalvesImpl)(from, width, to);
}

void Quantize(const PackedLayer& layer, const float* x, float* scratch,
              const QuantizedRows& quantized, size_t row) {
  if (layer.rotated) Rotate(x, layer.in, scratch);
  HWY_DYNAMIC_DISPATCH(QuantizeImpl)(layer.rotated ? scratch : x, layer.in,
                                     quantized, row);
}

float RoundToLevels(const float* values, size_t count, int8_t* levels) {
  return HWY_DYNAMIC_DISPATCH(RoundToLevelsImpl)(values, count, levels);
}

}  // namespace tokendrop::simd
#endif  // HWY_ONCE
