#ifndef TOKENDROP_MODEL_BACKENDS_CPU_LINEAR_INPUT_H_
#define TOKENDROP_MODEL_BACKENDS_CPU_LINEAR_INPUT_H_

#include <cstdint>
#include <utility>

#include "model/backends/cpu/pages.h"
#include "model/backends/cpu/simd/amx.h"
#include "model/backends/cpu/simd/simd.h"

namespace tokendrop {

// Holds a product's input in the form that its layer reads.
class LinearInput {
 public:
  // A call for `layer`, without its outputs. It lasts until the next. Rows that
  // come twice running with one `key` other than 0 are rounded only once.
  simd::LinearCall Prepare(const simd::PackedLayer& layer, const simd::Rows& x,
                           uint64_t key = 0) {
    simd::LinearCall call{.layer = &layer, .x = x};
    if (!layer.in_int8()) return call;
    const size_t stride = simd::QuantizedRows::Stride(x.width);
    call.quantized = {.levels = levels_.Hold<uint8_t>(
                          simd::RoundUp(x.count, simd::Amx::kRows) * stride),
                      .grids = grids_.Hold<simd::QuantizedRows::Grid>(x.count)};
    if (key != 0 && held_ == std::pair(key, layer.rotated)) return call;
    auto* rotated = rotated_.Hold<float>(x.width);
    for (size_t r = 0; r < x.count; ++r)
      simd::Quantize(layer, x[r], rotated, call.quantized, r);
    held_ = {key, layer.rotated};
    return call;
  }

 private:
  std::pair<uint64_t, bool> held_;
  Pages rotated_;
  Pages levels_;
  Pages grids_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_BACKENDS_CPU_LINEAR_INPUT_H_
