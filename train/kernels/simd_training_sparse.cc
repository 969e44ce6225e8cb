// Products that skip the zeros which a ReLU leaves.

#include <algorithm>
#include <vector>

#include "model/backends/cpu/simd/targets.h"
#include "train/kernels/simd_training.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "train/kernels/simd_training_sparse.cc"
#include <hwy/foreach_target.h>

#include "model/backends/cpu/simd/math.h"

HWY_BEFORE_NAMESPACE();
namespace tokendrop::simd::HWY_NAMESPACE {
namespace {

// So many vectors of a dense row stay in registers.
constexpr size_t kTile = 8;

// Calls `body(row, its sparse values, the columns of those not zero)`.
template <typename Body>
HWY_INLINE void ForEachRow(const Block& block, const SparseProduct& product,
                           Body body) {
  std::vector<int32_t> columns(product.end - product.first + kLanes);
  for (size_t r = block.first; r < block.end; ++r) {
    const float* values = product.sparse + r * block.width;
    size_t count = 0;
    for (size_t i = product.first; i < product.end; i += kLanes) {
      const auto kept =
          hn::Not(hn::Eq(Load(values + i, product.end - i), Set(0)));
      count +=
          hn::CompressStore(hn::Iota(kIntTag, i), hn::RebindMask(kIntTag, kept),
                            kIntTag, &columns[count]);
    }
    body(r, values, absl::MakeConstSpan(columns.data(), count));
  }
}

// Calls `body(an array of registers, first column, values in each register)`
// along a dense row.
template <typename Body>
HWY_INLINE void ForEachTile(size_t depth, Body body) {
  size_t at = 0;
  for (; at + kTile * kLanes <= depth; at += kTile * kLanes) {
    Vector tile[kTile];
    body(tile, at, kLanes);
  }
  for (; at < depth; at += kLanes) {
    Vector tile[1];
    body(tile, at, depth - at);
  }
}

template <size_t kCount>
HWY_INLINE void LoadTile(const float* from, size_t left,
                         Vector (&tile)[kCount]) {
  for (size_t v = 0; v < kCount; ++v) tile[v] = Load(from + v * kLanes, left);
}

HWY_FLATTEN void SparseTimesImpl(const Block& block,
                                 const SparseProduct& product,
                                 const float* weight, float* y) {
  const size_t depth = product.depth;
  ForEachRow(block, product, [&](size_t r, auto values, auto columns) HWY_ATTR {
    float* out = y + r * depth;
    if (product.first == 0) std::fill_n(out, depth, 0.0F);
    ForEachTile(depth, [&](auto& sums, size_t at, size_t left) HWY_ATTR {
      LoadTile(out + at, left, sums);
      for (const int32_t j : columns) {
        const float* row = weight + j * depth + at;
        for (size_t v = 0; v < std::size(sums); ++v) {
          sums[v] =
              hn::MulAdd(Set(values[j]), Load(row + v * kLanes, left), sums[v]);
        }
      }
      for (size_t v = 0; v < std::size(sums); ++v)
        Store(sums[v], out + at + v * kLanes, left);
    });
  });
}

HWY_FLATTEN void AddSparseOuterImpl(const Block& block,
                                    const SparseProduct& product,
                                    const float* x, float* sums) {
  const size_t depth = product.depth;
  ForEachRow(block, product, [&](size_t r, auto values, auto columns) HWY_ATTR {
    ForEachTile(depth, [&](auto& tile, size_t at, size_t left) HWY_ATTR {
      LoadTile(x + r * depth + at, left, tile);
      for (const int32_t j : columns) {
        const Vector factor = Set(values[j]);
        float* row = sums + j * depth + at;
        for (size_t v = 0; v < std::size(tile); ++v) {
          Store(hn::MulAdd(factor, tile[v], Load(row + v * kLanes, left)),
                row + v * kLanes, left);
        }
      }
    });
  });
}

HWY_FLATTEN void TimesWhereSparseImpl(const Block& block,
                                      const SparseProduct& product,
                                      const float* x, const float* weight,
                                      float* y) {
  const size_t depth = product.depth;
  ForEachRow(block, product, [&](size_t r, auto, auto columns) HWY_ATTR {
    float* out = y + r * block.width;
    std::fill(out + product.first, out + product.end, 0.0F);
    ForEachTile(depth, [&](auto& tile, size_t at, size_t left) HWY_ATTR {
      LoadTile(x + r * depth + at, left, tile);
      for (const int32_t j : columns) {
        const float* row = weight + j * depth + at;
        Vector sum = Set(0);
        for (size_t v = 0; v < std::size(tile); ++v)
          sum = hn::MulAdd(tile[v], Load(row + v * kLanes, left), sum);
        out[j] += hn::ReduceSum(kTag, sum);
      }
    });
  });
}

}  // namespace
}  // namespace tokendrop::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tokendrop::simd {

HWY_EXPORT(SparseTimesImpl);
HWY_EXPORT(AddSparseOuterImpl);
HWY_EXPORT(TimesWhereSparseImpl);

void SparseTimes(const Block& block, const SparseProduct& product,
                 const float* weight, float* y) {
  HWY_DYNAMIC_DISPATCH(SparseTimesImpl)(block, product, weight, y);
}

void AddSparseOuter(const Block& block, const SparseProduct& product,
                    const float* x, float* sums) {
  HWY_DYNAMIC_DISPATCH(AddSparseOuterImpl)(block, product, x, sums);
}

void TimesWhereSparse(const Block& block, const SparseProduct& product,
                      const float* x, const float* weight, float* y) {
  HWY_DYNAMIC_DISPATCH(TimesWhereSparseImpl)(block, product, x, weight, y);
}

}  // namespace tokendrop::simd
#endif  // HWY_ONCE
