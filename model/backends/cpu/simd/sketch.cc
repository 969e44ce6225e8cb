// The product with a layer's signs, by looking sums up in tables.
//
// The signs of four weights of one output make a code. It picks one of 16 sums
// that were worked out for the row beforehand. So one shuffle of bytes does
// four multiplications for each of its lanes. Where a shuffle picks among 64
// bytes, a code has six signs.

#include <algorithm>
#include <cmath>

#include "model/backends/cpu/simd/outputs.h"
#include "model/backends/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/backends/cpu/simd/sketch.cc"
#include <hwy/foreach_target.h>

#include "model/backends/cpu/simd/layout.h"

HWY_BEFORE_NAMESPACE();
namespace tokendrop::simd::HWY_NAMESPACE {
namespace {

using Bytes = hn::Vec<decltype(kBytesTag)>;

constexpr int kSigns = HWY_TARGET == HWY_AVX3_DL ? 6 : 4;  // Of a code.
constexpr size_t kCodes = 8 / kSigns;                      // Of a byte.
constexpr size_t kTable = 1 << kSigns;

// Levels are from 1 to 15, so the sum for a stretch of 16 codes fits a byte.
constexpr int kZeroLevel = 8;
constexpr size_t kStretch = 16 / kCodes;  // In bytes.

size_t CodesOf(size_t in) { return (in + kSigns - 1) / kSigns; }

// A strip is two vectors of outputs, byte by byte.
constexpr size_t kStrip = 2 * kByteLanes;

float SketchOutputImpl(const float* weights, size_t output,
                       const Sketch& sketch) {
  const size_t in = sketch.in;
  uint8_t* signs = sketch.signs +
                   output / kStrip * kStrip * (CodesOf(in) / kCodes) +
                   output % kStrip / kByteLanes * kByteLanes +
                   output % kLanes * 4 + output / kLanes % 4;
  Vector squares = Set(0);
  Vector sizes = Set(0);
  for (size_t k = 0; k < in; k += kLanes) {
    const Vector own = Load(weights + k);
    squares = hn::MulAdd(own, own, squares);
    sizes = hn::Add(sizes, hn::Abs(own));
  }
  constexpr size_t kBits = kSigns * kCodes;
  for (size_t k = 0; k < in; k += kBits, signs += kStrip) {
    unsigned bits = 0;
    for (size_t i = 0; i < kBits && k + i < in; ++i)
      bits |= static_cast<unsigned>(std::signbit(weights[k + i])) << i;
    *signs = static_cast<uint8_t>(bits);
  }
  // With this scale the error is at right angles to the weights, so the inputs
  // that point their way are not underrated (Gao and Long, 2024).
  const float square = hn::ReduceSum(kTag, squares);
  const float scale = square / std::max(hn::ReduceSum(kTag, sizes), 1e-30F);
  sketch.scales[output] = scale;
  return std::max(scale * scale * static_cast<float>(in) - square, 0.0F);
}

float MakeSignTablesImpl(const float* x, size_t in, size_t row,
                         const SignTables& tables) {
  constexpr hn::Rebind<uint8_t, Tag> kFewBytesTag;
  Vector squares = Set(0);
  for (size_t k = 0; k < in; k += kLanes)
    squares = hn::MulAdd(Load(x + k), Load(x + k), squares);
  const float mean = hn::ReduceSum(kTag, squares) / static_cast<float>(in);
  // The last level is then 2.8 standard deviations of a sum.
  const float step = tables.steps[row] =
      0.4F * std::sqrt(kSigns * mean) + 1e-20F;
  uint8_t* levels = tables.levels + row * SignTables::Stride(in);
  for (size_t entry = 0; entry < kTable; entry += kLanes) {
    Vector signs[kSigns];
    for (int i = 0; i < kSigns; ++i) {
      const auto is_negative =
          hn::TestBit(hn::Iota(kIntTag, entry), hn::Set(kIntTag, 1 << i));
      signs[i] = hn::IfThenElse(hn::RebindMask(kTag, is_negative),
                                Set(-1 / step), Set(1 / step));
    }
    for (size_t k = 0; k < in; k += kSigns) {
      Vector sum = Set(kZeroLevel);
      for (size_t i = 0; i < kSigns && k + i < in; ++i)
        sum = hn::MulAdd(signs[i], Set(x[k + i]), sum);
      sum = hn::Clamp(sum, Set(1), Set(2 * kZeroLevel - 1));
      hn::StoreU(hn::DemoteTo(kFewBytesTag, Nearest(sum)), kFewBytesTag,
                 levels + k / kSigns * kTable + entry);
    }
  }
  return mean;
}

// Sums of vectors of bytes, in 16 bits.
class ByteSums {
 public:
  HWY_INLINE ByteSums() : words_(hn::Zero(kBf16Tag)), odd_(words_) {}

  HWY_INLINE void Add(Bytes bytes) {
    const auto words = hn::BitCast(kBf16Tag, bytes);
    words_ = hn::Add(words_, words);
    odd_ = hn::Add(odd_, hn::ShiftRight<8>(words));
  }

  // Lane i has the sum of the bytes 4i + `part`.
  HWY_INLINE Vector Part(size_t part) const {
    const auto pairs = hn::BitCast(
        kWordTag,
        part % 2 == 1 ? odd_ : hn::Sub(words_, hn::ShiftLeft<8>(odd_)));
    const auto own = part < 2 ? hn::And(pairs, hn::Set(kWordTag, 0xffff))
                              : hn::ShiftRight<16>(pairs);
    return hn::ConvertTo(kTag, hn::BitCast(kIntTag, own));
  }

 private:
  hn::Vec<decltype(kBf16Tag)> words_;
  hn::Vec<decltype(kBf16Tag)> odd_;
};

HWY_INLINE Bytes LoadTable(const uint8_t* levels) {
  return kCodes == 1 ? hn::LoadU(kBytesTag, levels)
                     : hn::LoadDup128(kBytesTag, levels);
}

template <typename V>
HWY_INLINE V Pick(V table, V codes) {
  if constexpr (kCodes == 1) {
    return hn::TableLookupLanes(table, hn::IndicesFromVec(kBytesTag, codes));
  } else {
    return hn::TableLookupBytes(table, codes);
  }
}

// Adds what `bytes` of each output's signs pick from each row's tables.
template <size_t kRows>
HWY_INLINE void AddStretch(const uint8_t* signs, size_t bytes,
                           const uint8_t* levels, size_t stride,
                           ByteSums (&sums)[kRows][2]) {
  Bytes own[kRows][2];
  HWY_UNROLL(4)
  for (size_t r = 0; r < kRows; ++r)
    own[r][0] = own[r][1] = hn::Zero(kBytesTag);
  HWY_UNROLL(1)
  for (size_t k = 0; k < bytes; ++k, signs += kStrip) {
    for (size_t i = 0; i < kStrip; i += kLine)
      __builtin_prefetch(signs + i + 2048);
    HWY_UNROLL(2)
    for (size_t half = 0; half < kCodes; ++half, levels += kTable) {
      Bytes picks[2];
      for (size_t v = 0; v < 2; ++v) {
        const Bytes both = hn::LoadU(kBytesTag, signs + v * kByteLanes);
        picks[v] = kCodes == 1 ? both
                   : half == 0 ? hn::And(both, hn::Set(kBytesTag, 15))
                               : hn::ShiftRight<4>(both);
      }
      HWY_UNROLL(4)
      for (size_t r = 0; r < kRows; ++r) {
        const Bytes table = LoadTable(levels + r * stride);
        for (size_t v = 0; v < 2; ++v)
          own[r][v] = hn::Add(own[r][v], Pick(table, picks[v]));
      }
    }
  }
  HWY_UNROLL(4)
  for (size_t r = 0; r < kRows; ++r) {
    for (size_t v = 0; v < 2; ++v) sums[r][v].Add(own[r][v]);
  }
}

template <size_t kRows>
HWY_INLINE void EstimateStrip(const Sketch& sketch, const SignTables& tables,
                              size_t first, size_t row, float* y,
                              size_t y_stride) {
  const size_t bytes = CodesOf(sketch.in) / kCodes;
  const size_t stride = SignTables::Stride(sketch.in);
  ByteSums sums[kRows][2];
  for (size_t k = 0; k < bytes; k += kStretch) {
    AddStretch(sketch.signs + first * bytes + k * kStrip,
               std::min(kStretch, bytes - k),
               tables.levels + row * stride + k * kCodes * kTable, stride,
               sums);
  }
  const Vector zero = Set(static_cast<float>(bytes * kCodes * kZeroLevel));
  const float* scales = sketch.scales + first;
  const float* bias = sketch.bias + first;
  HWY_UNROLL(4)
  for (size_t r = 0; r < kRows; ++r) {
    const Vector step = Set(tables.steps[row + r]);
    float* to = y + r * y_stride;
    HWY_UNROLL(8)
    for (size_t v = 0; v < 8; ++v) {
      const Vector sum =
          hn::Mul(hn::Sub(sums[r][v / 4].Part(v % 4), zero), step);
      const size_t i = v * kLanes;
      Store(hn::MulAdd(sum, Load(scales + i), Load(bias + i)), to + i);
    }
  }
}

template <size_t kRows>
HWY_FLATTEN void EstimateRows(const Sketch& sketch, const SignTables& tables,
                              size_t first, size_t row, const Rows& y) {
  for (size_t i = 0; i < y.width; i += kStrip)
    EstimateStrip<kRows>(sketch, tables, first + i, row, y.data + i,
                         y.stride());
}

void EstimateImpl(const Sketch& sketch, const SignTables& tables, size_t first,
                  size_t row, const Rows& y) {
  static constexpr decltype(&EstimateRows<1>) kHeights[kRowsOfEstimate] = {
      EstimateRows<1>, EstimateRows<2>, EstimateRows<3>, EstimateRows<4>};
  kHeights[y.count - 1](sketch, tables, first, row, y);
}

}  // namespace
}  // namespace tokendrop::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tokendrop::simd {

HWY_EXPORT(SketchOutputImpl);
HWY_EXPORT(MakeSignTablesImpl);
HWY_EXPORT(EstimateImpl);

float SketchOutput(const float* weights, size_t output, const Sketch& sketch) {
  return HWY_DYNAMIC_DISPATCH(SketchOutputImpl)(weights, output, sketch);
}

float MakeSignTables(const float* x, size_t in, size_t row,
                     const SignTables& tables) {
  return HWY_DYNAMIC_DISPATCH(MakeSignTablesImpl)(x, in, row, tables);
}

void Estimate(const Sketch& sketch, const SignTables& tables, size_t first,
              size_t row, const Rows& y) {
  HWY_DYNAMIC_DISPATCH(EstimateImpl)(sketch, tables, first, row, y);
}

}  // namespace tokendrop::simd
#endif  // HWY_ONCE
