#include "model/simd.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

// Highway compiles this file once for each instruction set. Sets with vectors
// of unknown size cannot hold them in arrays, and the others left out add
// nothing for fp32.
#define HWY_DISABLED_TARGETS                                    \
  (HWY_ALL_SVE | HWY_RVV | HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | \
   HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/simd.cc"
// clang-format off
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace tokendrop::simd::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::ScalableTag<float>;
using Vector = hn::Vec<Tag>;
constexpr Tag kTag;
constexpr size_t kLanes = hn::MaxLanes(kTag);
constexpr float kNever = -std::numeric_limits<float>::infinity();

// A tile of the product stays in registers: 24 of 32, or 12 of 16.
constexpr size_t kTileRows = 6;
constexpr size_t kTileVectors = HWY_REGISTERS >= 32 ? 4 : 2;
constexpr size_t kPanelWidth = kTileVectors * kLanes;

// Loads and stores of at most `left` values; the other lanes read as `fill`.
HWY_INLINE Vector Load(const float* from, size_t left, float fill = 0) {
  return left >= kLanes ? hn::LoadU(kTag, from)
                        : hn::LoadNOr(hn::Set(kTag, fill), kTag, from, left);
}

HWY_INLINE void Store(Vector value, float* to, size_t left) {
  if (left >= kLanes) {
    hn::StoreU(value, kTag, to);
  } else {
    hn::StoreN(value, kTag, to, left);
  }
}

// Keeps clear of denormal results, which are slow; e^-80 is as good as 0 here.
HWY_INLINE Vector Exp(Vector x) {
  return hn::Exp(kTag, hn::Clamp(x, hn::Set(kTag, -80), hn::Set(kTag, 80)));
}

// Adds bias, activation and residual to one row of a tile, and stores it.
void FinishRow(const LinearCall& call, const float* sums, size_t row,
               size_t column) {
  const size_t end = std::min(column + kPanelWidth, call.out);
  for (size_t c = column; c < end; c += kLanes, sums += kLanes) {
    Vector y = hn::Add(hn::Load(kTag, sums), Load(call.bias + c, end - c));
    if (call.activation == Activation::kRelu) {
      y = hn::ZeroIfNegative(y);
    } else if (call.activation == Activation::kSwish) {
      y = hn::Div(y, hn::Add(hn::Set(kTag, 1), Exp(hn::Neg(y))));
    }
    const size_t at = row * call.out + c;
    if (call.residual != nullptr) {
      y = hn::Add(y, Load(call.residual + at, end - c));
    }
    Store(y, call.y + at, end - c);
  }
}

template <size_t kRows>
void Tile(const LinearCall& call, size_t row, size_t column) {
  const size_t in = call.in;
  const float* x = call.x + row * in;
  const float* panel = call.panels + column * in;
  Vector sums[kRows][kTileVectors];
  HWY_UNROLL(6)
  for (size_t r = 0; r < kRows; ++r) {
    HWY_UNROLL(4)
    for (size_t v = 0; v < kTileVectors; ++v) sums[r][v] = hn::Zero(kTag);
  }
  // The tiles of a panel share the work of fetching the next one from memory.
  const bool last_panel = column + kPanelWidth >= call.out;
  const size_t ahead = (last_panel ? 0 : in * kPanelWidth) +
                       row / kTileRows % kTileVectors * kLanes;
  for (size_t k = 0; k < in; ++k, panel += kPanelWidth) {
    __builtin_prefetch(panel + ahead, /*rw=*/0, /*locality=*/2);
    Vector weights[kTileVectors];
    for (size_t v = 0; v < kTileVectors; ++v) {
      weights[v] = hn::LoadU(kTag, panel + v * kLanes);
    }
    for (size_t r = 0; r < kRows; ++r) {
      const Vector value = hn::Set(kTag, x[r * in + k]);
      for (size_t v = 0; v < kTileVectors; ++v) {
        sums[r][v] = hn::MulAdd(value, weights[v], sums[r][v]);
      }
    }
  }
  HWY_ALIGN float tile[kRows][kPanelWidth];
  for (size_t r = 0; r < kRows; ++r) {
    for (size_t v = 0; v < kTileVectors; ++v) {
      hn::Store(sums[r][v], kTag, tile[r] + v * kLanes);
    }
  }
  for (size_t r = 0; r < kRows; ++r) FinishRow(call, tile[r], row + r, column);
}

float Dot(const float* a, const float* b, size_t size) {
  Vector sum = hn::Zero(kTag);
  for (size_t i = 0; i < size; i += kLanes) {
    sum = hn::MulAdd(Load(a + i, size - i), Load(b + i, size - i), sum);
  }
  return hn::ReduceSum(kTag, sum);
}

float Maximum(const float* x, size_t size) {
  Vector most = hn::Set(kTag, kNever);
  for (size_t i = 0; i < size; i += kLanes) {
    most = hn::Max(most, Load(x + i, size - i, kNever));
  }
  return hn::ReduceMax(kTag, most);
}

// One query row against the keys in `rows`. `weights` has room for `count`.
void AttendRow(const AttendCall& call, size_t row, const int32_t* rows,
               size_t count, float* weights) {
  const size_t head = call.width / call.heads;
  const size_t stride = 2 * call.width;
  const float scale = 1 / std::sqrt(static_cast<float>(head));
  for (size_t first = 0; first < call.width; first += head) {
    const float* query = call.queries + row * call.width + first;
    for (size_t j = 0; j < count; ++j) {
      weights[j] =
          scale * Dot(query, call.keys + rows[j] * stride + first, head);
    }
    const Vector most = hn::Set(kTag, Maximum(weights, count));
    Vector total = hn::Zero(kTag);
    for (size_t j = 0; j < count; j += kLanes) {
      const Vector e = Exp(hn::Sub(Load(weights + j, count - j, kNever), most));
      Store(e, weights + j, count - j);
      total = hn::Add(total, e);
    }
    total = hn::SumOfLanes(kTag, total);
    for (size_t i = 0; i < head; i += kLanes) {
      const float* values = call.keys + call.width + first + i;
      Vector sum = hn::Zero(kTag);
      for (size_t j = 0; j < count; ++j) {
        sum = hn::MulAdd(hn::Set(kTag, weights[j]),
                         Load(values + rows[j] * stride, head - i), sum);
      }
      Store(hn::Div(sum, total), call.y + row * call.width + first + i,
            head - i);
    }
  }
}

size_t PanelWidthImpl() { return kPanelWidth; }

void LinearImpl(const LinearCall& call) {
  // A block of rows stays in the second-level cache while the panels pass.
  constexpr size_t kBlockRows = 32 * kTileRows;
  constexpr decltype(&Tile<1>) kTiles[kTileRows] = {Tile<1>, Tile<2>, Tile<3>,
                                                    Tile<4>, Tile<5>, Tile<6>};
  for (size_t block = 0; block < call.rows; block += kBlockRows) {
    const size_t end = std::min(block + kBlockRows, call.rows);
    for (size_t column = 0; column < call.out; column += kPanelWidth) {
      for (size_t row = block; row < end; row += kTileRows) {
        kTiles[std::min(kTileRows, end - row) - 1](call, row, column);
      }
    }
  }
}

void NormalizeImpl(const NormalizeCall& call) {
  const size_t size = call.width;
  for (size_t row = 0; row < call.rows; ++row) {
    const float* x = call.x + row * size;
    float* y = call.y + row * size;
    Vector sum = hn::Zero(kTag);
    for (size_t i = 0; i < size; i += kLanes) {
      sum = hn::Add(sum, Load(x + i, size - i));
    }
    const Vector mean =
        hn::Set(kTag, hn::ReduceSum(kTag, sum) / static_cast<float>(size));
    for (size_t i = 0; i < size; i += kLanes) {
      Store(hn::Sub(Load(x + i, size - i), mean), y + i, size - i);
    }
    const float variance = Dot(y, y, size) / static_cast<float>(size);
    const Vector scale = hn::Set(kTag, 1 / std::sqrt(variance + call.epsilon));
    for (size_t i = 0; i < size; i += kLanes) {
      const size_t left = size - i;
      Store(hn::MulAdd(hn::Mul(Load(y + i, left), scale),
                       Load(call.weight + i, left), Load(call.bias + i, left)),
            y + i, left);
    }
  }
}

void AttendImpl(const AttendCall& call) {
  const AttentionPlan& plan = *call.plan;
  thread_local std::vector<float> weights;
  for (int g = 0; g < plan.groups(); ++g) {
    const int32_t keys = plan.key_offsets[g + 1] - plan.key_offsets[g];
    if (std::ssize(weights) < keys) weights.resize(keys);
    const int32_t first = plan.query_offsets[g];
    for (int32_t row = first; row < plan.query_offsets[g + 1]; ++row) {
      AttendRow(call, row, &plan.key_rows[plan.key_offsets[g]],
                plan.causal ? std::min(row - first + 1, keys) : keys,
                weights.data());
    }
  }
}

float LogSumExpImpl(const float* x, size_t size) {
  const float most = Maximum(x, size);
  Vector sum = hn::Zero(kTag);
  for (size_t i = 0; i < size; i += kLanes) {
    sum = hn::Add(
        sum, Exp(hn::Sub(Load(x + i, size - i, kNever), hn::Set(kTag, most))));
  }
  return most + std::log(hn::ReduceSum(kTag, sum));
}

void LargestImpl(const float* x, size_t size, size_t count, Candidate* best) {
  std::fill_n(best, count, Candidate{.log_probability = kNever});
  for (size_t i = 0; i < size; i += kLanes) {
    // Nearly every vector is passed over whole.
    const Vector bar = hn::Set(kTag, best[count - 1].log_probability);
    if (hn::AllFalse(kTag, hn::Gt(Load(x + i, size - i, kNever), bar))) {
      continue;
    }
    for (size_t j = i; j < std::min(i + kLanes, size); ++j) {
      if (!(x[j] > best[count - 1].log_probability)) continue;
      size_t place = count - 1;
      for (; place > 0 && x[j] > best[place - 1].log_probability; --place) {
        best[place] = best[place - 1];
      }
      best[place] = {.id = static_cast<TokenId>(j), .log_probability = x[j]};
    }
  }
}

}  // namespace
}  // namespace tokendrop::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tokendrop::simd {

HWY_EXPORT(PanelWidthImpl);
HWY_EXPORT(LinearImpl);
HWY_EXPORT(NormalizeImpl);
HWY_EXPORT(AttendImpl);
HWY_EXPORT(LogSumExpImpl);
HWY_EXPORT(LargestImpl);

size_t PanelWidth() { return HWY_DYNAMIC_DISPATCH(PanelWidthImpl)(); }

void Linear(const LinearCall& call) { HWY_DYNAMIC_DISPATCH(LinearImpl)(call); }

void Normalize(const NormalizeCall& call) {
  HWY_DYNAMIC_DISPATCH(NormalizeImpl)(call);
}

void Attend(const AttendCall& call) { HWY_DYNAMIC_DISPATCH(AttendImpl)(call); }

float LogSumExp(const float* x, size_t size) {
  return HWY_DYNAMIC_DISPATCH(LogSumExpImpl)(x, size);
}

void Largest(const float* x, size_t size, size_t count, Candidate* best) {
  HWY_DYNAMIC_DISPATCH(LargestImpl)(x, size, count, best);
}

}  // namespace tokendrop::simd
#endif  // HWY_ONCE
