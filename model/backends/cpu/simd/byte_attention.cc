// Attention over listed rows of keys and values in int8. Queries and the
// softmax's weights are rounded to 16 bits, so that all products are whole.

#include <algorithm>

#include "model/backends/cpu/simd/simd.h"
#include "model/backends/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/backends/cpu/simd/byte_attention.cc"
#include <hwy/foreach_target.h>

#include "model/backends/cpu/simd/byte_rows.h"
#include "model/backends/cpu/simd/softmax.h"

HWY_BEFORE_NAMESPACE();
namespace tokendrop::simd::HWY_NAMESPACE {
namespace {

void RoundToBytesImpl(const float* from, const ByteRows& table, size_t row) {
  int8_t* levels = table[row];
  float* scale = table.scales(row);
  for (size_t first = 0; first < table.width; first += table.head, ++scale) {
    *scale = LargestSize(from + first, table.head) / kTopLevel;
    const Vector factor = Set(1 / *scale);
    if (2 * first < table.width) {
      StoreLevels(from + first, table.head, factor, levels + first);
    } else {
      for (size_t i = first; i < first + table.head; i += kByteLanes)
        PackBytes(from + i, factor, levels + i);
    }
  }
}

HWY_INLINE void Transpose(Vector (&square)[kLanes]) {
  HWY_UNROLL(4)
  for (size_t step = 1; step < kLanes; step *= 2) {
    Vector next[kLanes];
    HWY_UNROLL(8)
    for (size_t i = 0; i < kLanes / 2; ++i) {
      next[i] = hn::ConcatEven(kTag, square[2 * i + 1], square[2 * i]);
      next[i + kLanes / 2] =
          hn::ConcatOdd(kTag, square[2 * i + 1], square[2 * i]);
    }
    HWY_UNROLL(16)
    for (size_t i = 0; i < kLanes; ++i) square[i] = next[i];
  }
}

// Attends for one call. A head is `kHead` wide.
template <size_t kHead>
class Attention {
 public:
  Attention(const AttendCall& call, const ByteRows& table)
      : call_(call),
        table_(table),
        stride_(table.stride()),
        fetcher_(call, table.data, stride_) {}

  void Run() {
    ForEachQuery(
        call_, fetcher_,
        [&](absl::Span<const int32_t> keys) HWY_ATTR { StartGroup(keys); },
        [&](const Query& query) HWY_ATTR {
          Score(query);
          AddBias(call_, query);
          Weigh(query);
          Sum(query);
        });
  }

 private:
  // Lays out the scratch, and copies each head's scales side by side.
  HWY_NOINLINE HWY_FLATTEN void StartGroup(absl::Span<const int32_t> keys) {
    const size_t heads = call_.heads;
    spacing_ = RoundUp(keys.size(), kLanes);
    scales_ = call_.scratch + heads * spacing_;
    factors_ = reinterpret_cast<int16_t*>(scales_ + 2 * heads * spacing_);
    units_ = scales_ + 3 * heads * spacing_;
    for (size_t j = 0; j < keys.size(); j += kLanes) {
      for (size_t h = 0; h < 2 * heads; h += kLanes) {
        Vector square[kLanes];
        HWY_UNROLL(16)
        for (size_t i = 0; i < kLanes; ++i)
          square[i] = j + i < keys.size() ? Load(table_.scales(keys[j + i]) + h)
                                          : Set(0);
        Transpose(square);
        HWY_UNROLL(16)
        for (size_t i = 0; i < kLanes; ++i) {
          if (h + i < 2 * heads)
            Store(square[i], scales_ + (h + i) * spacing_ + j);
        }
      }
    }
  }

  HWY_NOINLINE HWY_FLATTEN void Score(const Query& query) {
    constexpr hn::Rebind<int8_t, decltype(kShortTag)> kKeyTag;
    constexpr size_t kParts = kHead / (2 * kLanes);
    const float* own = call_.queries[query.row];
    const float unit = LargestSize(own, call_.queries.width) / INT16_MAX;
    const Vector factor = Set(1 / unit);
    const Vector scale = Set(unit * call_.scale);
    const int32_t* keys = query.keys.data();
    const size_t count = query.keys.size();
    const size_t stride = stride_;
    for (size_t h = 0; h < call_.heads; ++h, own += kHead) {
      const auto round = [&](size_t v) HWY_ATTR {
        return Nearest(hn::Mul(Load(own + v * kLanes), factor));
      };
      Shorts levels[kParts];
      for (size_t p = 0; p < kParts; ++p) {
        levels[p] =
            hn::OrderedDemote2To(kShortTag, round(2 * p), round(2 * p + 1));
      }
      const int8_t* base = table_.data + h * kHead;
      const auto product = [&](size_t j) HWY_ATTR {
        const int8_t* key = base + keys[j] * stride;
        IntVector sum = hn::Zero(kIntTag);
        HWY_UNROLL(8)
        for (size_t p = 0; p < kParts; ++p) {
          sum = AddProducts(
              levels[p],
              hn::PromoteTo(kShortTag,
                            hn::LoadU(kKeyTag, key + p * 2 * kLanes)),
              sum);
        }
        return sum;
      };
      fetcher_.FetchOne();
      for (size_t j = 0; j < count; j += kLanes) {
        const Vector sums = hn::ConvertTo(kTag, SumEach(j, count, product));
        StoreScores(
            hn::Mul(sums, hn::Mul(Load(scales_ + h * spacing_ + j), scale)), j,
            count, call_.scratch + h * query.padded());
      }
    }
  }

  // A value's factor is its weight times its scale. A head's factors add up to
  // the largest word.
  HWY_NOINLINE HWY_FLATTEN void Weigh(const Query& query) {
    const size_t padded = query.padded();
    for (size_t h = 0; h < call_.heads; ++h) {
      float* weights = call_.scratch + h * padded;
      const float* scales = scales_ + (call_.heads + h) * spacing_;
      const float total = Exponentiate(weights, padded);
      Vector sum = Set(0);
      for (size_t j = 0; j < padded; j += kLanes) {
        const Vector product = hn::Mul(Load(weights + j), Load(scales + j));
        Store(product, weights + j);
        sum = hn::Add(sum, product);
      }
      const float unit = hn::ReduceSum(kTag, sum) / INT16_MAX;
      units_[h] = unit / total;
      RoundToShorts(weights, padded, 1 / unit, factors_ + h * padded);
      if (const size_t count = query.keys.size(); count % 2 == 1)
        factors_[h * padded + count] = 0;
    }
  }

  HWY_NOINLINE HWY_FLATTEN void Sum(const Query& query) {
    const size_t width = call_.queries.width;
    const int32_t* keys = query.keys.data();
    const size_t stride = stride_;
    for (size_t first = 0; first < width; first += kBlock) {
      const size_t h = first / kHead;
      const int8_t* base = table_.data + width + first;
      float* y = call_.y[query.row] + first;
      const Vector unit = Set(units_[h]);
      fetcher_.FetchOne();
      WeighBytes(
          query.keys.size(), factors_ + h * query.padded(),
          [&](size_t j) { return base + keys[j] * stride; },
          [&](size_t i, Vector sums)
              HWY_ATTR { Store(hn::Mul(sums, unit), y + i); });
    }
  }

  const AttendCall& call_;
  ByteRows table_;
  size_t stride_;
  KeyFetcher fetcher_;
  // In the scratch, after each head's scores.
  size_t spacing_ = 0;
  float* scales_ = nullptr;     // Of each head's keys, and then of its values.
  int16_t* factors_ = nullptr;  // For each head, as its scores lie.
  float* units_ = nullptr;      // What 1 stands for in each head's sums.
};

void AttendBytesImpl(const AttendCall& call, const ByteRows& table) {
  if (table.head == kBlock) {
    Attention<kBlock>(call, table).Run();
  } else {
    Attention<2 * kBlock>(call, table).Run();
  }
}

}  // namespace
}  // namespace tokendrop::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tokendrop::simd {

HWY_EXPORT(RoundToBytesImpl);
HWY_EXPORT(AttendBytesImpl);

void RoundToBytes(const float* from, const ByteRows& table, size_t row) {
  HWY_DYNAMIC_DISPATCH(RoundToBytesImpl)(from, table, row);
}

void Attend(const AttendCall& call, const ByteRows& table) {
  HWY_DYNAMIC_DISPATCH(AttendBytesImpl)(call, table);
}

}  // namespace tokendrop::simd
#endif  // HWY_ONCE
