// Where packed weights and keys lie. Highway includes this file once for each
// instruction set.
#if defined(TOKENDROP_MODEL_BACKENDS_CPU_SIMD_LAYOUT_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef TOKENDROP_MODEL_BACKENDS_CPU_SIMD_LAYOUT_H_
#undef TOKENDROP_MODEL_BACKENDS_CPU_SIMD_LAYOUT_H_
#else
#define TOKENDROP_MODEL_BACKENDS_CPU_SIMD_LAYOUT_H_
#endif

#include "model/backends/cpu/simd/math.h"
#include "model/backends/cpu/simd/simd.h"

HWY_BEFORE_NAMESPACE();
namespace tokendrop::simd::HWY_NAMESPACE {

inline constexpr hn::RebindToUnsigned<Tag> kWordTag;
inline constexpr hn::Repartition<uint16_t, Tag> kBf16Tag;
inline constexpr hn::Repartition<int16_t, Tag> kShortTag;
inline constexpr hn::Repartition<int8_t, Tag> kLevelsTag;
inline constexpr hn::Repartition<uint8_t, Tag> kBytesTag;
using Shorts = hn::Vec<decltype(kShortTag)>;

inline constexpr size_t kByteLanes = 4 * kLanes;
inline constexpr int kTopLevel = 127;

inline constexpr bool kManyRegisters = HWY_REGISTERS >= 32;
inline constexpr size_t kFloatVectors = kManyRegisters ? 4 : 2;
inline constexpr size_t kFloatPanel = kFloatVectors * kLanes;

inline constexpr size_t kIntVectors = kManyRegisters ? 2 : 1;
inline constexpr size_t kIntPanel = kIntVectors * kLanes;

// A lane takes 4 levels at a time, and 4 such quads make a run.
inline constexpr size_t kQuad = 4;
inline constexpr size_t kRun = PackedLayer::kRun;

inline size_t LevelIndex(const PackedLayer& layer, size_t output, size_t k) {
  return (output / kIntPanel * layer.depth() + k / kQuad * kQuad) * kIntPanel +
         output % kIntPanel * kQuad + k % kQuad;
}

inline size_t FloatIndex(const PackedLayer& layer, size_t output, size_t k) {
  return (output / kFloatPanel * layer.in + k) * kFloatPanel +
         output % kFloatPanel;
}

// In bf16, two vectors share the words of one, so that a shift or a mask
// restores each.
inline size_t HalfIndex(const PackedLayer& layer, size_t output, size_t k) {
  return FloatIndex(layer, output - output % (2 * kLanes), k) +
         output % kLanes * 2 + output / kLanes % 2;
}

// The vector that starts at value `i`.
HWY_INLINE Vector LoadAt(const float* values, size_t i) {
  return Load(values + i);
}

HWY_INLINE Vector LoadAt(const uint16_t* values, size_t i) {
  const size_t second = i & kLanes;
  const auto words =
      hn::BitCast(kWordTag, hn::LoadU(kBf16Tag, values + i - second));
  return hn::BitCast(kTag, second != 0
                               ? hn::And(words, hn::Set(kWordTag, 0xffff0000))
                               : hn::ShiftLeft<16>(words));
}

// One cache line holds what input `k` adds to a block.
inline int8_t* SparseLevels(const PackedLayer& layer, size_t block, size_t k) {
  return layer.levels + (block * layer.in + k) * kBlock;
}

// Rounds `values` times `factor`, which are whole vectors.
HWY_INLINE void StoreLevels(const float* values, size_t count, Vector factor,
                            int8_t* to) {
  constexpr hn::Rebind<int8_t, Tag> kFewLevelsTag;
  for (size_t i = 0; i < count; i += kLanes) {
    const IntVector levels = Nearest(hn::Mul(Load(values + i), factor));
    hn::StoreU(hn::DemoteTo(kFewLevelsTag, levels), kFewLevelsTag, to + i);
  }
}

// Rounds `values` times `factor`, up to the end of a vector.
HWY_INLINE void RoundToShorts(const float* values, size_t count, float factor,
                              int16_t* to) {
  constexpr hn::Rebind<int16_t, Tag> kFewShortsTag;
  for (size_t i = 0; i < count; i += kLanes) {
    const Vector scaled = hn::Mul(Load(values + i, count - i), Set(factor));
    hn::StoreU(hn::DemoteTo(kFewShortsTag, Nearest(scaled)), kFewShortsTag,
               to + i);
  }
}

// Adds to each lane the products of its two words. The sum wraps around.
HWY_INLINE IntVector AddProducts(Shorts a, Shorts b, IntVector sum) {
  return hn::Add(sum, hn::WidenMulPairwiseAdd(kIntTag, a, b));
}

}  // namespace tokendrop::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TOKENDROP_MODEL_BACKENDS_CPU_SIMD_LAYOUT_H_
