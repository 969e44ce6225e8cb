// The product after a ReLU. In a trained model nearly all of its inputs are
// zero, and their weights are never read.

#include <type_traits>

#include "model/backends/cpu/simd/simd.h"
#include "model/backends/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/backends/cpu/simd/sparse.cc"
#include <hwy/foreach_target.h>

#include "model/backends/cpu/simd/layout.h"

HWY_BEFORE_NAMESPACE();
namespace tokendrop::simd::HWY_NAMESPACE {
namespace {

constexpr size_t kVectors = kBlock / kLanes;

void DropZerosImpl(const Rows& x, const SparseRows& sparse) {
  size_t count = 0;
  for (size_t row = 0; row < x.count; ++row) {
    sparse.starts[row] = count;
    for (size_t i = 0; i < x.width; i += kLanes) {
      const Vector values = Load(x[row] + i, x.width - i);
      const auto kept = hn::Ne(values, Set(0));
      // Compressing straight into memory is very slow on some processors.
      Store(hn::Compress(values, kept), sparse.values + count);
      hn::StoreU(
          hn::Compress(hn::Iota(kIntTag, i), hn::RebindMask(kIntTag, kept)),
          kIntTag, sparse.columns + count);
      count += hn::CountTrue(kTag, kept);
    }
  }
  sparse.starts[x.count] = count;
}

using HWY_NAMESPACE::LoadAt;

HWY_INLINE Vector LoadAt(const int8_t* values, size_t i) {
  constexpr hn::Rebind<int8_t, Tag> kLevelTag;
  return hn::ConvertTo(
      kTag, hn::PromoteTo(kIntTag, hn::LoadU(kLevelTag, values + i)));
}

// One row of one block. Its `weights` lie in panels of `kPanel` outputs.
template <size_t kPanel, typename Weight>
HWY_FLATTEN void AddRow(const LinearCall& call, const SparseRows& x, size_t row,
                        size_t block, const Weight* weights) {
  constexpr bool kInt8 = std::is_same_v<Weight, int8_t>;
  const PackedLayer& layer = *call.layer;
  const size_t in = layer.in;
  const float* bias = layer.bias + block * kBlock;
  Vector sums[kVectors];
  for (size_t v = 0; v < kVectors; ++v)
    sums[v] = kInt8 ? Set(0) : Load(bias + v * kLanes);
  for (size_t i = x.starts[row]; i < x.starts[row + 1]; ++i) {
    const Vector value = Set(x.values[i]);
    const Weight* input = weights + x.columns[i] * kPanel;
    HWY_UNROLL(16)
    for (size_t v = 0; v < kVectors; ++v) {
      const size_t output = v * kLanes;
      const Weight* panel = input + output / kPanel * kPanel * in;
      const size_t at = output % kPanel;
      // The next block will need the same inputs' weights.
      if (at % (kLine / sizeof(Weight)) == 0)
        __builtin_prefetch(panel + at + kBlock * in, /*rw=*/0, /*locality=*/2);
      sums[v] = hn::MulAdd(value, LoadAt(panel, at), sums[v]);
    }
  }
  const size_t at = row * call.y_stride + (block - call.first_block) * kBlock;
  for (size_t v = 0; v < kVectors; ++v) {
    const size_t i = v * kLanes;
    if constexpr (kInt8)
      sums[v] = hn::MulAdd(sums[v], Load(layer.scales + block * kBlock + i),
                           Load(bias + i));
    Store(hn::Add(sums[v], Load(call.residual + at + i)), call.y + at + i);
  }
}

void SparseLinearImpl(const LinearCall& call, const SparseRows& x) {
  const PackedLayer& layer = *call.layer;
  for (size_t block = call.first_block; block < call.end_block; ++block) {
    const size_t first = block * kBlock;
    for (size_t row = 0; row < call.x.count; ++row) {
      if (layer.weights != nullptr) {
        AddRow<kFloatPanel>(call, x, row, block,
                            layer.weights + FloatIndex(layer, first, 0));
      } else if (layer.halves != nullptr) {
        AddRow<kFloatPanel>(call, x, row, block,
                            layer.halves + HalfIndex(layer, first, 0));
      } else {
        AddRow<kBlock>(call, x, row, block,
                       layer.levels + SparseLevelIndex(layer, first, 0));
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
