#include "model/backends/cpu/simd/amx.h"

#ifdef __x86_64__

#include <immintrin.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace tokendrop::simd {
namespace {

constexpr size_t kTileRows = 16;
constexpr size_t kTileBytes = 64;

// The layout that LDTILECFG reads. All eight tiles have their full size.
struct alignas(64) TileConfig {
  uint8_t palette = 1;
  uint8_t reserved[15] = {};
  uint16_t bytes[16] = {64, 64, 64, 64, 64, 64, 64, 64};
  uint8_t rows[16] = {16, 16, 16, 16, 16, 16, 16, 16};
};
constexpr TileConfig kTileConfig;

}  // namespace

bool Amx::Available() {
  // Linux's ARCH_REQ_XCOMP_PERM and XFEATURE_XTILEDATA, which the headers of
  // our oldest supported system lack.
  constexpr int kRequestPermission = 0x1023;
  constexpr int kTileData = 18;
  static const bool available =
      __builtin_cpu_supports("amx-int8") &&
      syscall(SYS_arch_prctl, kRequestPermission, kTileData) == 0;
  return available;
}

Amx::Amx() { _tile_loadconfig(&kTileConfig); }

Amx::~Amx() { _tile_release(); }

// Tiles 0 to 3 hold the sums, 4 and 5 the rows, and 6 and 7 the weights.
const Amx::Sums& Amx::Multiply(const Product& product) {
  constexpr size_t kWeightStride = 2 * kTileBytes;
  const bool tall = product.rows > kTileRows;
  const char* ahead = product.ahead;
  _tile_zero(0);
  _tile_zero(1);
  _tile_zero(2);
  _tile_zero(3);
  for (size_t k = 0; k < product.depth; k += kDepthUnit) {
    const int8_t* weights = product.weights + k * kColumns;
    _tile_loadd(4, product.x + k, product.x_stride);
    _tile_loadd(6, weights, kWeightStride);
    _tile_dpbusd(0, 4, 6);
    _tile_loadd(7, weights + kTileBytes, kWeightStride);
    _tile_dpbusd(1, 4, 7);
    if (tall) {
      _tile_loadd(5, product.x + kTileRows * product.x_stride + k,
                  product.x_stride);
      _tile_dpbusd(2, 5, 6);
      _tile_dpbusd(3, 5, 7);
    }
    for (size_t line = 0; line < product.ahead_lines; ++line, ahead += 64)
      __builtin_prefetch(ahead, /*rw=*/0, /*locality=*/2);
  }
  auto& sums = sums_.values;
  _tile_stored(0, sums[0], sizeof(sums[0]));
  _tile_stored(1, sums[0] + kColumns / 2, sizeof(sums[0]));
  if (tall) {
    _tile_stored(2, sums[kTileRows], sizeof(sums[0]));
    _tile_stored(3, sums[kTileRows] + kColumns / 2, sizeof(sums[0]));
  }
  return sums_;
}

}  // namespace tokendrop::simd

#else

#include <cstdlib>

namespace tokendrop::simd {

bool Amx::Available() { return false; }

Amx::Amx() { std::abort(); }

Amx::~Amx() = default;

const Amx::Sums& Amx::Multiply(const Product&) { std::abort(); }

}  // namespace tokendrop::simd

#endif  // __x86_64__
