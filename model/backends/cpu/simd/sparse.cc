// The product after a ReLU. In a trained model nearly all of its inputs are
// zero, and their weights are never read.

#include <algorithm>

#include "model/backends/cpu/simd/simd.h"
#include "model/backends/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/backends/cpu/simd/sparse.cc"
#include <hwy/foreach_target.h>

#include "model/backends/cpu/simd/byte_rows.h"

HWY_BEFORE_NAMESPACE();
namespace tokendrop::simd::HWY_NAMESPACE {
namespace {

constexpr size_t kVectors = kBlock / kLanes;

// Returns how many values it kept.
HWY_INLINE size_t DropZerosOfRow(const float* x, size_t width, float* kept,
                                 int32_t* columns) {
  size_t count = 0;
  IntVector own = hn::Iota(kIntTag, 0);
  for (size_t i = 0; i < width;
       i += kLanes, own = hn::Add(own, hn::Set(kIntTag, kLanes))) {
    const Vector values = Load(x + i, width - i);
    const auto is_kept = hn::Ne(values, Set(0));
    // Compressing straight into memory is very slow on some processors.
    Store(hn::Compress(values, is_kept), kept + count);
    hn::StoreU(hn::Compress(own, hn::RebindMask(kIntTag, is_kept)), kIntTag,
               columns + count);
    count += hn::CountTrue(kTag, is_kept);
  }
  return count;
}

// The finest at which each level fits a word, and WeighBytes takes their sum.
HWY_INLINE float ScaleOfRow(const float* values, size_t count) {
  Vector sum = Set(0);
  for (size_t i = 0; i < count; i += kLanes)
    sum = hn::Add(sum, hn::Abs(Load(values + i, count - i)));
  return std::max(LargestSize(values, count) / INT16_MAX,
                  hn::ReduceSum(kTag, sum) * 0x1p-23F);
}

void DropZerosImpl(const Rows& x, const SparseRows& sparse) {
  size_t start = 0;
  for (size_t row = 0; row < x.count; ++row) {
    sparse.starts[row] = start;
    float* values = sparse.values + (sparse.levels == nullptr ? start : 0);
    size_t count =
        DropZerosOfRow(x[row], x.width, values, sparse.columns + start);
    if (sparse.levels != nullptr) {
      if (count % 2 == 1) {
        sparse.columns[start + count] = sparse.columns[start];
        values[count++] = 0;
      }
      const float scale = sparse.scales[row] = ScaleOfRow(values, count);
      RoundToShorts(values, count, 1 / scale, sparse.levels + start);
    }
    start += count;
  }
  sparse.starts[x.count] = start;
}

// Adds the residual to a row's sums, which start at output `i` of `block`.
HWY_INLINE void Finish(const LinearCall& call, size_t row, size_t block,
                       size_t i, Vector sums) {
  const size_t at =
      row * call.y_stride + (block - call.first_block) * kBlock + i;
  Store(hn::Add(sums, Load(call.residual + at)), call.y + at);
}

// One row of one block.
template <typename Weight>
HWY_FLATTEN void AddFloatRow(const LinearCall& call, const SparseRows& x,
                             size_t row, size_t block, const Weight* weights) {
  const size_t in = call.layer->in;
  Vector sums[kVectors];
  for (size_t v = 0; v < kVectors; ++v)
    sums[v] = Load(call.layer->bias + block * kBlock + v * kLanes);
  for (size_t i = x.starts[row]; i < x.starts[row + 1]; ++i) {
    const Vector value = Set(x.values[i]);
    const Weight* input = weights + x.columns[i] * kFloatPanel;
    HWY_UNROLL(16)
    for (size_t v = 0; v < kVectors; ++v) {
      const size_t output = v * kLanes;
      const Weight* panel = input + output / kFloatPanel * kFloatPanel * in;
      const size_t at = output % kFloatPanel;
      // The next block will need the same inputs' weights.
      if (at % (kLine / sizeof(Weight)) == 0)
        __builtin_prefetch(panel + at + kBlock * in, /*rw=*/0, /*locality=*/2);
      sums[v] = hn::MulAdd(value, LoadAt(panel, at), sums[v]);
    }
  }
  for (size_t v = 0; v < kVectors; ++v)
    Finish(call, row, block, v * kLanes, sums[v]);
}

template <bool kFetches>
HWY_NOINLINE HWY_FLATTEN void AddIntRow(const LinearCall& call,
                                        const SparseRows& x, size_t row,
                                        size_t block) {
  const PackedLayer& layer = *call.layer;
  const int8_t* levels = SparseLevels(layer, block, 0);
  const size_t to_next_block = kBlock * layer.in;
  const int32_t* columns = x.columns + x.starts[row];
  WeighBytes(
      x.starts[row + 1] - x.starts[row], x.levels + x.starts[row],
      [&](size_t j) {
        const int8_t* own = levels + columns[j] * kBlock;
        if (kFetches)
          __builtin_prefetch(own + to_next_block, /*rw=*/0, /*locality=*/2);
        return own;
      },
      [&](size_t i, Vector sums) HWY_ATTR {
        const size_t output = block * kBlock + i;
        Finish(
            call, row, block, i,
            hn::MulAdd(hn::Mul(sums, Set(x.scales[row])),
                       Load(layer.scales + output), Load(layer.bias + output)));
      });
}

void SparseLinearImpl(const LinearCall& call, const SparseRows& x) {
  const PackedLayer& layer = *call.layer;
  for (size_t block = call.first_block; block < call.end_block; ++block) {
    const size_t first = FloatIndex(layer, block * kBlock, 0);
    for (size_t row = 0; row < call.x.count; ++row) {
      if (layer.weights != nullptr) {
        AddFloatRow(call, x, row, block, layer.weights + first);
      } else if (layer.halves != nullptr) {
        AddFloatRow(call, x, row, block, layer.halves + first);
      } else if (x.starts[call.x.count] < 2 * layer.in) {
        AddIntRow<true>(call, x, row, block);
      } else {
        // So many rows use most inputs, and each fetches a share of all.
        const size_t share = layer.in / call.x.count + 1;
        for (size_t k = row * share; k < (row + 1) * share; ++k)
          __builtin_prefetch(SparseLevels(layer, block + 1, k), /*rw=*/0,
                             /*locality=*/2);
        AddIntRow<false>(call, x, row, block);
      }
    }
  }
}

}  // namespace
}  // namespace tokendrop::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tokendrop::simd {

HWY_EXPORT(DropZerosImpl);
HWY_EXPORT(SparseLinearImpl);

void DropZeros(const Rows& x, const SparseRows& sparse) {
  HWY_DYNAMIC_DISPATCH(DropZerosImpl)(x, sparse);
}

void SparseLinear(const LinearCall& call, const SparseRows& x) {
  HWY_DYNAMIC_DISPATCH(SparseLinearImpl)(call, x);
}

}  // namespace tokendrop::simd
#endif  // HWY_ONCE
