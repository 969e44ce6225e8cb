#ifndef TOKENDROP_MODEL_BACKENDS_CPU_SIMD_AMX_H_
#define TOKENDROP_MODEL_BACKENDS_CPU_SIMD_AMX_H_

#include <cstddef>
#include <cstdint>

namespace tokendrop::simd {

// Products of bytes in Intel's matrix unit, which Highway does not cover. An
// object holds this thread's tile registers while it lives.
class Amx {
 public:
  static constexpr size_t kRows = 32;
  static constexpr size_t kColumns = 32;
  static constexpr size_t kDepthUnit = 64;

  struct Product {
    const uint8_t* x;  // kRows rows must be readable, whatever `rows` is.
    size_t x_stride;
    size_t rows;
    // For each four inputs, each of the kColumns outputs' four weights.
    const int8_t* weights;
    size_t depth;  // A multiple of kDepthUnit.
    // Memory to fetch meanwhile: so many lines for each kDepthUnit.
    const char* ahead;
    size_t ahead_lines;
  };
  struct alignas(64) Sums {
    int32_t values[kRows][kColumns];
  };

  // Whether the processor has the unit, and Linux lets this process use it. No
  // object may be made without it.
  static bool Available();

  Amx();
  Amx(const Amx&) = delete;
  Amx& operator=(const Amx&) = delete;
  ~Amx();

  // The result lasts until the next call.
  const Sums& Multiply(const Product& product);

 private:
  Sums sums_;
};

}  // namespace tokendrop::simd

#endif  // TOKENDROP_MODEL_BACKENDS_CPU_SIMD_AMX_H_
