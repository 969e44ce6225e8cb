#ifndef TOKENDROP_MODEL_BACKENDS_CPU_SIMD_TARGETS_H_
#define TOKENDROP_MODEL_BACKENDS_CPU_SIMD_TARGETS_H_

// Highway compiles a file once for each instruction set but these; include this
// first. Sets with vectors of unknown size cannot hold them in arrays, and the
// others add nothing to SSE2, AVX2, AVX-512 and AVX-512 with VNNI, or on Arm to
// NEON without AES and NEON with dot products, which Highway calls NEON_BF16.
#define HWY_DISABLED_TARGETS                                      \
  (HWY_ALL_SVE | HWY_RVV | HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_ZEN4 | \
   HWY_AVX3_SPR | HWY_AVX10_2 | HWY_NEON)

#endif  // TOKENDROP_MODEL_BACKENDS_CPU_SIMD_TARGETS_H_
