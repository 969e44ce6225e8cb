// Weighted sums of rows of bytes: the values of attention, and the weights
// after a ReLU. Highway includes this file once for each instruction set.
//
// Widening each byte to a float costs three times as much as this. Two outputs
// share a word, which holds 256 * high + low + 128. Words of two rows are
// paired and multiplied by both rows' factors at once, and so are their high
// bytes. The low bytes' sums are what remains of the first after the second.
#if defined(TOKENDROP_MODEL_BACKENDS_CPU_SIMD_BYTE_ROWS_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef TOKENDROP_MODEL_BACKENDS_CPU_SIMD_BYTE_ROWS_H_
#undef TOKENDROP_MODEL_BACKENDS_CPU_SIMD_BYTE_ROWS_H_
#else
#define TOKENDROP_MODEL_BACKENDS_CPU_SIMD_BYTE_ROWS_H_
#endif

#include <algorithm>
#include <cstring>

#include "model/backends/cpu/simd/layout.h"

HWY_BEFORE_NAMESPACE();
namespace tokendrop::simd::HWY_NAMESPACE {

// Puts a level of `output` where WeighBytes looks for it in a row.
inline void PackByte(int level, size_t output, int8_t* row) {
  const size_t lane = output % kLanes;
  const size_t part = output / kLanes % 4;
  const size_t word = lane / 4 * 8 + part / 2 * 4 + lane % 4;
  row[output / kByteLanes * kByteLanes + 2 * word + part % 2] =
      static_cast<int8_t>(part % 2 == 0 ? level + 128 : level);
}

// The same for kByteLanes `values`, each times `factor`.
HWY_INLINE void PackBytes(const float* values, Vector factor, int8_t* row) {
  alignas(16) static constexpr int8_t kOrder[] = {0, 1, 4, 5, 8,  9,  12, 13,
                                                  2, 3, 6, 7, 10, 11, 14, 15};
  auto quads = hn::Set(kIntTag, 0x80);
  for (size_t part = 0; part < 4; ++part) {
    const auto levels = Nearest(hn::Mul(Load(values + part * kLanes), factor));
    quads = hn::Add(quads, hn::ShiftLeftSame(levels, 8 * part));
    // The high word must not lend to the low one.
    if (part == 1) {
      quads = hn::Or(hn::And(quads, hn::Set(kIntTag, 0xffff)),
                     hn::Set(kIntTag, 0x800000));
    }
  }
  hn::StoreU(hn::TableLookupBytes(hn::BitCast(kLevelsTag, quads),
                                  hn::LoadDup128(kLevelsTag, kOrder)),
             kLevelsTag, row);
}

// Sums kBlock outputs of `count` rows, and calls `take(first output, sums)` for
// each vector of them. Row j is at `row(j)` and is multiplied by `factors[j]`.
// An odd count of factors is followed by a zero. Their sizes add up to less
// than 2^24.
template <typename Row, typename Take>
HWY_INLINE void WeighBytes(size_t count, const int16_t* factors, const Row& row,
                           const Take& take) {
  constexpr size_t kHalves = 2 * kBlock / kByteLanes;
  IntVector words[kHalves];
  IntVector highs[kHalves];
  for (size_t h = 0; h < kHalves; ++h) words[h] = highs[h] = hn::Zero(kIntTag);
  int32_t total = 0;
  for (size_t j = 0; j < count; j += 2) {
    int32_t both = 0;
    std::memcpy(&both, factors + j, sizeof(both));
    total += factors[j] + factors[j + 1];
    const Shorts factor = hn::BitCast(kShortTag, hn::Set(kIntTag, both));
    const int8_t* first = row(j);
    const int8_t* second = row(std::min(j + 1, count - 1));
    HWY_UNROLL(8)
    for (size_t h = 0; h < kHalves; ++h) {
      const size_t at = h / 2 * kByteLanes;
      const Shorts a =
          hn::BitCast(kShortTag, hn::LoadU(kLevelsTag, first + at));
      const Shorts b =
          hn::BitCast(kShortTag, hn::LoadU(kLevelsTag, second + at));
      const Shorts pairs = h % 2 == 0 ? hn::InterleaveLower(kShortTag, a, b)
                                      : hn::InterleaveUpper(kShortTag, a, b);
      words[h] = AddProducts(pairs, factor, words[h]);
      highs[h] = AddProducts(hn::ShiftRight<8>(pairs), factor, highs[h]);
    }
  }
  const auto offset = hn::Set(kIntTag, 128 * total);
  HWY_UNROLL(8)
  for (size_t h = 0; h < kHalves; ++h) {
    const auto high = highs[h];
    const auto low = hn::Sub(hn::Sub(words[h], offset), hn::ShiftLeft<8>(high));
    take(2 * h * kLanes, hn::ConvertTo(kTag, low));
    take((2 * h + 1) * kLanes, hn::ConvertTo(kTag, high));
  }
}

}  // namespace tokendrop::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TOKENDROP_MODEL_BACKENDS_CPU_SIMD_BYTE_ROWS_H_
