// Attention over listed rows of keys and values, in fp32 or bf16.

#include <algorithm>
#include <variant>

#include "model/backends/cpu/simd/simd.h"
#include "model/backends/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/backends/cpu/simd/attention.cc"
#include <hwy/foreach_target.h>

#include "model/backends/cpu/simd/layout.h"

HWY_BEFORE_NAMESPACE();
namespace tokendrop::simd::HWY_NAMESPACE {
namespace {

void RoundToHalvesImpl(const float* from, size_t width, uint16_t* to) {
  const auto round = [&](size_t i) HWY_ATTR {
    return hn::Add(hn::BitCast(kWordTag, Load(from + i)),
                   hn::Set(kWordTag, 0x8000));
  };
  for (size_t i = 0; i < width; i += 2 * kLanes) {
    const auto words =
        hn::Or(hn::ShiftRight<16>(round(i)),
               hn::And(round(i + kLanes), hn::Set(kWordTag, 0xffff0000)));
    hn::StoreU(hn::BitCast(kBf16Tag, words), kBf16Tag, to + i);
  }
}

// The vector at `i` of a head that is `size` wide.
HWY_INLINE Vector LoadKey(const float* head, size_t i, size_t size) {
  return Load(head + i, size - i);
}

HWY_INLINE Vector LoadKey(const uint16_t* head, size_t i, size_t /*size*/) {
  return LoadAt(head, i);
}

// Lane j of the result is the sum of the lanes of `term(first + j)`, which
// takes far fewer shuffles than summing each alone. Lanes from `end` on mean
// nothing.
template <size_t kCount = kLanes, typename Term>
HWY_INLINE Vector SumEach(size_t first, size_t end, const Term& term) {
  if constexpr (kCount == 1) {
    return term(std::min(first, end - 1));
  } else {
    if (kCount >= 4 && first >= end) return Set(0);
    const Vector low = SumEach<kCount / 2>(first, end, term);
    const Vector high = SumEach<kCount / 2>(first + kCount / 2, end, term);
    return hn::Add(hn::ConcatEven(kTag, high, low),
                   hn::ConcatOdd(kTag, high, low));
  }
}

// Adds the relative bias to each head's `count` scores, which lie `padded`
// apart.
HWY_INLINE void AddBias(const AttendCall& call, size_t position, size_t count,
                        size_t padded) {
  const size_t span = call.bias.size() / call.heads;
  for (size_t head = 0; head < call.heads; ++head) {
    const float* bias = &call.bias[head * span + span / 2 - position];
    float* scores = call.scratch + head * padded;
    for (size_t j = 0; j < count; j += kLanes)
      Store(hn::Add(Load(scores + j), Load(bias + j, count - j)), scores + j);
  }
}

// One query row against the rows `keys`. A head is `kVectors` whole vectors
// wide, or any width if that is 0.
template <size_t kVectors, typename Table>
HWY_FLATTEN void AttendRow(const AttendCall& call, const Table& table,
                           size_t row, size_t position,
                           absl::Span<const int32_t> keys) {
  const size_t width = call.queries.width;
  const size_t head = kVectors > 0 ? kVectors * kLanes : width / call.heads;
  const size_t count = keys.size();
  const size_t padded = RoundUp(count, kLanes);
  const size_t stride = table.stride();
  const Vector scale = Set(call.scale);

  float* weights = call.scratch;
  for (size_t first = 0; first < width; first += head, weights += padded) {
    const float* query = call.queries[row] + first;
    const auto* base = table.data + first;
    const auto product = [&](size_t j) HWY_ATTR {
      const auto* key = base + keys[j] * stride;
      Vector sum = hn::Mul(Load(query, head), LoadKey(key, 0, head));
      HWY_UNROLL(8)
      for (size_t i = kLanes; i < head; i += kLanes)
        sum = hn::MulAdd(Load(query + i, head - i), LoadKey(key, i, head), sum);
      return sum;
    };
    for (size_t j = 0; j < count; j += kLanes) {
      Store(hn::IfThenElse(hn::FirstN(kTag, std::min(count - j, kLanes)),
                           hn::Mul(SumEach(j, count, product), scale),
                           Set(kNever)),
            weights + j);
    }
  }

  if (!call.bias.empty()) AddBias(call, position, count, padded);

  // In a pass of its own, the softmax of one head overlaps that of the next.
  for (weights = call.scratch; weights != call.scratch + call.heads * padded;
       weights += padded) {
    const Vector most = Set(Maximum(weights, padded));
    Vector total = Set(0);
    for (size_t j = 0; j < padded; j += kLanes) {
      const Vector e = Exp(hn::Sub(Load(weights + j), most));
      Store(e, weights + j);
      total = hn::Add(total, e);
    }
    const Vector inverse = Set(1 / hn::ReduceSum(kTag, total));
    for (size_t j = 0; j < padded; j += kLanes)
      Store(hn::Mul(Load(weights + j), inverse), weights + j);
  }

  constexpr size_t kAtOnce = std::max<size_t>(kVectors, 1);
  weights = call.scratch;
  for (size_t first = 0; first < width; first += head, weights += padded) {
    for (size_t i = 0; i < head; i += kAtOnce * kLanes) {
      const auto* base = table.data + width + first;
      Vector sums[kAtOnce];
      for (Vector& sum : sums) sum = Set(0);
      for (size_t j = 0; j < count; ++j) {
        HWY_UNROLL(8)
        for (size_t v = 0; v < kAtOnce; ++v) {
          sums[v] = hn::MulAdd(
              Set(weights[j]),
              LoadKey(base + keys[j] * stride, i + v * kLanes, head), sums[v]);
        }
      }
      for (size_t v = 0; v < kAtOnce; ++v)
        Store(sums[v], call.y[row] + first + i + v * kLanes, head - i);
    }
  }
}

// A cache is far larger than the processor's. Reading it head by head would
// wait for memory at every key, while whole rows stream in.
template <typename Table>
void Fetch(const Table& table, absl::Span<const int32_t> keys) {
  for (const int32_t key : keys) {
    const auto* row = table[key];
    for (size_t i = 0; i < table.width; i += kLine / sizeof(*row))
      __builtin_prefetch(row + i, /*rw=*/0, /*locality=*/2);
  }
}

template <typename Table>
void AttendGroups(const AttendCall& call, const Table& table) {
  const size_t head = call.queries.width / call.heads;
  auto* attend = AttendRow<0, Table>;
  if (head == 2 * kLanes) attend = AttendRow<2, Table>;
  if (head == 4 * kLanes) attend = AttendRow<4, Table>;
  if (head == 8 * kLanes) attend = AttendRow<8, Table>;
  const AttentionPlan& plan = *call.plan;
  for (int g = call.first_group; g < call.end_group; ++g) {
    const auto keys =
        absl::MakeConstSpan(plan.key_rows)
            .subspan(plan.key_offsets[g],
                     plan.key_offsets[g + 1] - plan.key_offsets[g]);
    Fetch(table, keys);
    const int32_t first = plan.query_offsets[g];
    for (int32_t row = first; row < plan.query_offsets[g + 1]; ++row) {
      const size_t position = keys.size() - (plan.query_offsets[g + 1] - row);
      attend(call, table, row, position,
             plan.causal ? keys.subspan(0, row - first + 1) : keys);
    }
  }
}

void AttendImpl(const AttendCall& call) {
  if (const auto* halves = std::get_if<HalfRows>(&call.keys)) {
    AttendGroups(call, *halves);
  } else {
    AttendGroups(call, std::get<Rows>(call.keys));
  }
}

}  // namespace
}  // namespace tokendrop::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tokendrop::simd {

HWY_EXPORT(RoundToHalvesImpl);
HWY_EXPORT(AttendImpl);

void RoundToHalves(const float* from, size_t width, uint16_t* to) {
  HWY_DYNAMIC_DISPATCH(RoundToHalvesImpl)(from, width, to);
}

void Attend(const AttendCall& call) { HWY_DYNAMIC_DISPATCH(AttendImpl)(call); }

}  // namespace tokendrop::simd
#endif  // HWY_ONCE
