// Where a packed layer's weights lie. Highway includes this file once for each
// instruction set.
#if defined(TOKENDROP_MODEL_BACKENDS_CPU_SIMD_LAYOUT_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef TOKENDROP_MODEL_BACKENDS_CPU_SIMD_LAYOUT_H_
#undef TOKENDROP_MODEL_BACKENDS_CPU_SIMD_LAYOUT_H_
#else
#define TOKENDROP_MODEL_BACKENDS_CPU_SIMD_LAYOUT_H_
#endif

#include "model/backends/cpu/simd.h"
#include "model/backends/cpu/simd_math.h"

HWY_BEFORE_NAMESPACE();
namespace tokendrop::simd::HWY_NAMESPACE {

inline constexpr bool kManyRegisters = HWY_REGISTERS >= 32;
inline constexpr size_t kFloatVectors = kManyRegisters ? 4 : 2;
inline constexpr size_t kFloatPanel = kFloatVectors * kLanes;

inline size_t FloatIndex(const PackedLayer& layer, size_t output, size_t k) {
  return (output / kFloatPanel * layer.in + k) * kFloatPanel +
         output % kFloatPanel;
}

// One cache line holds what an input adds to a block.
inline size_t SparseLevelIndex(const PackedLayer& layer, size_t output,
                               size_t k) {
  return (output / kBlock * layer.in + k) * kBlock + output % kBlock;
}

}  // namespace tokendrop::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TOKENDROP_MODEL_BACKENDS_CPU_SIMD_LAYOUT_H_
