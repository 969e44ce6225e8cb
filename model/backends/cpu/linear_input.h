#ifndef TOKENDROP_MODEL_BACKENDS_CPU_LINEAR_INPUT_H_
#define TOKENDROP_MODEL_BACKENDS_CPU_LINEAR_INPUT_H_

#include "model/backends/cpu/pages.h"
#include "model/backends/cpu/simd/amx.h"
#include "model/backends/cpu/simd/simd.h"

namespace tokendrop {

// Holds a product's input in the form that its layer reads.
class LinearInput {
 public:
  // A call for `layer`, without its outputs. It lasts until the next.
  simd::LinearCall Prepare(const simd::PackedLayer& layer,
                           const simd::Rows& x) {
    simd::LinearCall call{.layer = &layer, .x = x};
    if (!layer.in_int8()) return call;
    const size_t stride = simd::QuantizedRows::Stride(x.width);
    call.quantized = {.levels = levels_.Hold<uint8_t>(
                          simd::RoundUp(x.count, simd::Amx::kRows) * stride),
                      .grids = grids_.Hold<simd::QuantizedRows::Grid>(x.count)};
    auto* rotated = rotated_.Hold<float>(x.width);
    for (size_t r = 0; r < x.count; ++r)
      simd::Quantize(layer, x[r], rotated, call.quantized, r);
    return call;
  }

 private:
  Pages rotated_;
  Pages levels_;
  Pages grids_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_BACKENDS_CPU_LINEAR_INPUT_H_
