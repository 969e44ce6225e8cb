// The matrix products, in fp32 and int8.
//
// A layer is packed as panels of a few vectors of outputs, each input by input.
// A tile is some rows of one panel, and its sums stay in registers.

#include <algorithm>
#include <utility>

#include "model/backends/cpu/simd/amx.h"
#include "model/backends/cpu/simd/simd.h"
#include "model/backends/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/backends/cpu/simd/linear.cc"
#include <hwy/foreach_target.h>

#include "model/backends/cpu/simd/int_tiles.h"

HWY_BEFORE_NAMESPACE();
namespace tokendrop::simd::HWY_NAMESPACE {
namespace {

constexpr size_t kFloatRows = 6;

constexpr size_t kIntRows = 8;
constexpr size_t kWideRows = 6;

// So much of the rows and of two panels stays in the second-level cache.
constexpr size_t kMostRows = 192;
constexpr size_t kMostFloatDepth = 512;

template <size_t kRows, bool kFewRows, typename Weight>
HWY_FLATTEN void FloatTile(const LinearCall& call, const Tile& tile) {
  const PackedLayer& layer = *call.layer;
  // A long product is cut up, and its sums wait in `y` between the parts.
  float* y = call.y + OffsetInY(call, tile);
  const float* start = tile.first_k == 0 ? layer.bias + tile.column : y;
  const size_t start_stride = tile.first_k == 0 ? 0 : call.y_stride;
  Vector sums[kRows][kFloatVectors];
  HWY_UNROLL(6)
  for (size_t r = 0; r < kRows; ++r) {
    HWY_UNROLL(4)
    for (size_t v = 0; v < kFloatVectors; ++v)
      sums[r][v] = Load(start + r * start_stride + v * kLanes);
  }
  const auto* panel = reinterpret_cast<const Weight*>(tile.weights);
  const char* ahead = tile.ahead;
  const size_t stride = call.x.stride();
  const float* end = call.x[tile.row] + tile.end_k;
  for (const float* x = call.x[tile.row] + tile.first_k; x != end;
       ++x, panel += kFloatPanel) {
    Prefetch<kFewRows, kFloatPanel * sizeof(Weight)>(ahead, tile.ahead_step);
    Vector weights[kFloatVectors];
    for (size_t v = 0; v < kFloatVectors; ++v)
      weights[v] = LoadAt(panel, v * kLanes);
    for (size_t r = 0; r < kRows; ++r) {
      const Vector value = Set(x[r * stride]);
      for (size_t v = 0; v < kFloatVectors; ++v)
        sums[r][v] = hn::MulAdd(value, weights[v], sums[r][v]);
    }
  }
  const auto sum = [&](size_t r, size_t v) HWY_ATTR { return sums[r][v]; };
  if (tile.end_k == layer.in) {
    FinishTile<kRows, kFloatVectors>(call, tile, sum);
  } else {
    StoreTile<kRows, kFloatVectors>(y, call.y_stride, sum);
  }
}

// AMX reads the panels of AVX-512 as they lie, and its sums are the same. It
// gains nothing for rows that fit one tile of vectors.
bool SuitsAmx(const LinearCall& call) {
  return HWY_TARGET == HWY_AVX3_DL && call.layer->in_int8() &&
         call.x.count > kIntRows &&
         call.layer->depth() % Amx::kDepthUnit == 0 && Amx::Available();
}

template <size_t kRows>
HWY_INLINE void FinishAmxRows(const LinearCall& call, const Tile& tile,
                              const int32_t (*sums)[Amx::kColumns]) {
  FinishIntTile<kRows>(call, tile, [&](size_t r, size_t v) HWY_ATTR {
    return hn::Add(hn::LoadU(kIntTag, sums[r] + v * kLanes),
                   Offset(call, tile, r, v));
  });
}

HWY_FLATTEN void AmxLinear(const LinearCall& call) {
  constexpr size_t kRowsAtOnce = 4;
  constexpr size_t kLinesOfAUnit = Amx::kDepthUnit * Amx::kColumns / kLine;
  const PackedLayer& layer = *call.layer;
  const size_t stride = QuantizedRows::Stride(layer.in);
  Amx amx;
  for (size_t first = 0; first < call.x.count; first += kMostRows) {
    const size_t end = std::min(first + kMostRows, call.x.count);
    const size_t tiles = (end - first + Amx::kRows - 1) / Amx::kRows;
    Amx::Product product{.x_stride = stride,
                         .depth = layer.depth(),
                         .ahead_lines = (kLinesOfAUnit + tiles - 1) / tiles};
    for (size_t column = call.first_block * kBlock;
         column < call.end_block * kBlock; column += kIntPanel) {
      product.weights = layer.levels + LevelIndex(layer, column, 0);
      // The tiles of a panel share the work of fetching the next.
      product.ahead = reinterpret_cast<const char*>(product.weights) +
                      product.depth * kIntPanel;
      for (Tile tile{.row = first, .column = column}; tile.row < end;) {
        product.x = call.quantized.levels + tile.row * stride;
        product.rows = std::min(Amx::kRows, end - tile.row);
        const auto* sums = amx.Multiply(product).values;
        product.ahead += product.depth * kIntPanel / tiles;
        size_t r = 0;
        for (; r + kRowsAtOnce <= product.rows;
             r += kRowsAtOnce, tile.row += kRowsAtOnce)
          FinishAmxRows<kRowsAtOnce>(call, tile, sums + r);
        for (; r < product.rows; ++r, ++tile.row)
          FinishAmxRows<1>(call, tile, sums + r);
      }
    }
  }
}

using TileFunction = void (*)(const LinearCall&, const Tile&);

enum class Stored : uint8_t { kFp32, kBf16, kInt8 };

template <bool kFewRows, size_t... kLess>
TileFunction ChooseTile(Stored stored, size_t rows,
                        std::index_sequence<kLess...>) {
  static constexpr TileFunction kTiles[][kIntRows] = {
      {FloatTile<std::min(kLess + 1, kFloatRows), kFewRows, float>...},
      {FloatTile<std::min(kLess + 1, kFloatRows), kFewRows, uint16_t>...},
      {IntTile<kLess + 1, kFewRows>...}};
  return kTiles[static_cast<size_t>(stored)][rows - 1];
}

// Copies a tile's bf16 weights into fp32. The copy lasts until this thread's
// next.
const char* Widen(const Tile& tile) {
  alignas(kLine) thread_local float wide[kMostFloatDepth * kFloatPanel];
  const auto* halves = reinterpret_cast<const uint16_t*>(tile.weights);
  const size_t size = (tile.end_k - tile.first_k) * kFloatPanel;
  for (size_t i = 0; i < size; i += 2 * kLanes) {
    Store(LoadAt(halves + i, 0), wide + i);
    Store(LoadAt(halves + i, kLanes), wide + i + kLanes);
  }
  return reinterpret_cast<const char*>(wide);
}

const char* WeightsAt(const PackedLayer& layer, size_t column, size_t k) {
  const size_t index = FloatIndex(layer, column, k);
  if (layer.weights != nullptr)
    return reinterpret_cast<const char*>(layer.weights + index);
  if (layer.halves != nullptr)
    return reinterpret_cast<const char*>(layer.halves + index);
  return reinterpret_cast<const char*>(layer.levels +
                                       LevelIndex(layer, column, k));
}

// The tiles of one panel, for `rows` rows from `tile.row` on. `next` is where
// the weights that are needed afterwards start.
void RunPanel(const LinearCall& call, Tile tile, size_t rows,
              const char* next) {
  const PackedLayer& layer = *call.layer;
  const size_t height = layer.in_int8() ? kIntRows : kFloatRows;
  tile.weights = WeightsAt(layer, tile.column, tile.first_k);
  const size_t bytes = WeightsAt(layer, tile.column, tile.end_k) - tile.weights;
  size_t tiles = (rows + height - 1) / height;
  const bool few_rows = tiles < 4;
  tile.ahead = next;
  tile.ahead_step = (kLine + tiles - 1) / tiles;
  Stored stored = layer.in_int8()           ? Stored::kInt8
                  : layer.halves != nullptr ? Stored::kBf16
                                            : Stored::kFp32;
  // So many tiles would spend longer on widening the weights, each for itself.
  constexpr size_t kLeastTilesToWiden = 12;
  if (stored == Stored::kBf16 && tiles >= kLeastTilesToWiden) {
    stored = Stored::kFp32;
    tile.weights = Widen(tile);
    tile.ahead_step = (tile.ahead_step + 1) / 2;
  }
  constexpr auto kHeights = std::make_index_sequence<kIntRows>();
  for (const size_t share = bytes / tiles; tiles > 0; --tiles) {
    const size_t taken =
        (rows + tiles - 1) / tiles;  // Evenly, as low tiles are slow.
    (few_rows ? ChooseTile<true>(stored, taken, kHeights)
              : ChooseTile<false>(stored, taken, kHeights))(call, tile);
    tile.row += taken;
    tile.ahead += share;
    rows -= taken;
  }
}

// Any such number of rows divides into tiles of kWideRows and of one less. With
// fewer, memory is the limit.
HWY_INLINE bool SuitsWideTiles(const LinearCall& call) {
  return call.layer->in_int8() &&
         call.x.count >= (kWideRows - 2) * (kWideRows - 1);
}

// A template, so that only the instruction set that uses it compiles it.
template <size_t kRows = kWideRows>
void WideLinear(const LinearCall& call) {
  const PackedLayer& layer = *call.layer;
  const size_t bytes = layer.depth() * kBlock;
  const size_t groups = (call.x.count + kMostRows - 1) / kMostRows;
  for (size_t group = 0; group < groups; ++group) {
    const size_t first = call.x.count * group / groups;
    const size_t end = call.x.count * (group + 1) / groups;
    const size_t tiles = (end - first + kRows - 1) / kRows;
    const size_t full_tiles = end - first - tiles * (kRows - 1);
    Tile tile{.end_k = layer.depth(),
              .ahead_step = (kLine + tiles - 1) / tiles};
    const size_t share = bytes / tiles;
    for (size_t block = call.first_block; block < call.end_block; ++block) {
      tile.row = first;
      tile.column = block * kBlock;
      tile.weights = WeightsAt(layer, tile.column, 0);
      tile.ahead = tile.weights + bytes;
      for (size_t i = 0; i < tiles; ++i, tile.ahead += share) {
        (i < full_tiles ? WideIntTile<kRows> : WideIntTile<kRows - 1>)(call,
                                                                       tile);
        tile.row += i < full_tiles ? kRows : kRows - 1;
      }
    }
  }
}

void LinearImpl(const LinearCall& call) {
  if (SuitsAmx(call)) return AmxLinear(call);
  if constexpr (HWY_TARGET == HWY_AVX3_DL) {
    if (SuitsWideTiles(call)) return WideLinear(call);
  }
  const PackedLayer& layer = *call.layer;
  const bool in_int8 = layer.in_int8();
  const size_t panel = in_int8 ? kIntPanel : kFloatPanel;
  const size_t first = call.first_block * kBlock;
  const size_t end = call.end_block * kBlock;
  const size_t groups = (call.x.count + kMostRows - 1) / kMostRows;
  for (size_t group = 0; group < groups; ++group) {
    const size_t row = call.x.count * group / groups;
    const size_t rows = call.x.count * (group + 1) / groups - row;
    const bool one_tile = rows <= (in_int8 ? kIntRows : kFloatRows);
    const size_t depth = in_int8 || one_tile ? layer.depth() : kMostFloatDepth;
    for (size_t k = 0; k < layer.depth(); k += depth) {
      const size_t end_k = std::min(k + depth, layer.depth());
      for (size_t column = first; column < end; column += panel) {
        const bool wraps = column + panel == end && end_k < layer.depth();
        const char* next = wraps ? WeightsAt(layer, first, end_k)
                                 : WeightsAt(layer, column + panel,
                                             column + panel == end ? 0 : k);
        RunPanel(call,
                 {.row = row, .column = column, .first_k = k, .end_k = end_k},
                 rows, one_tile ? WeightsAt(layer, column, 0) + 4096 : next);
      }
    }
  }
}

}  // namespace
}  // namespace tokendrop::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tokendrop::simd {

HWY_EXPORT(LinearImpl);

void Linear(const LinearCall& call) { HWY_DYNAMIC_DISPATCH(LinearImpl)(call); }

}  // namespace tokendrop::simd
#endif  // HWY_ONCE
