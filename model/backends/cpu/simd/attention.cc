// Attention over listed rows of keys and values in fp32.

#include <algorithm>

#include "model/backends/cpu/simd/simd.h"
#include "model/backends/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/backends/cpu/simd/attention.cc"
#include <hwy/foreach_target.h>

#include "model/backends/cpu/simd/softmax.h"

HWY_BEFORE_NAMESPACE();
namespace tokendrop::simd::HWY_NAMESPACE {
namespace {

// A head is `kVectors` whole vectors wide, or any width if that is 0.
template <size_t kVectors>
HWY_FLATTEN void AttendRow(const AttendCall& call, const Rows& table,
                           const Query& query, KeyFetcher& fetcher) {
  const size_t width = call.queries.width;
  const size_t head = kVectors > 0 ? kVectors * kLanes : width / call.heads;
  const int32_t* keys = query.keys.data();
  const size_t count = query.keys.size();
  const size_t padded = query.padded();
  const size_t stride = table.stride();
  const Vector scale = Set(call.scale);

  float* weights = call.scratch;
  for (size_t first = 0; first < width; first += head, weights += padded) {
    const float* own = call.queries[query.row] + first;
    const float* base = table.data + first;
    const auto product = [&](size_t j) HWY_ATTR {
      const float* key = base + keys[j] * stride;
      Vector sum = hn::Mul(Load(own, head), Load(key, head));
      HWY_UNROLL(8)
      for (size_t i = kLanes; i < head; i += kLanes)
        sum = hn::MulAdd(Load(own + i, head - i), Load(key + i, head - i), sum);
      return sum;
    };
    fetcher.FetchOne();
    for (size_t j = 0; j < count; j += kLanes)
      StoreScores(hn::Mul(SumEach(j, count, product), scale), j, count,
                  weights);
  }

  AddBias(call, query);

  // In a pass of its own, the softmax of one head overlaps that of the next.
  for (weights = call.scratch; weights != call.scratch + call.heads * padded;
       weights += padded) {
    const Vector inverse = Set(1 / Exponentiate(weights, padded));
    for (size_t j = 0; j < padded; j += kLanes)
      Store(hn::Mul(Load(weights + j), inverse), weights + j);
  }

  constexpr size_t kAtOnce = std::max<size_t>(kVectors, 1);
  weights = call.scratch;
  for (size_t first = 0; first < width; first += head, weights += padded) {
    for (size_t i = 0; i < head; i += kAtOnce * kLanes) {
      const float* base = table.data + width + first + i;
      Vector sums[kAtOnce];
      for (Vector& sum : sums) sum = Set(0);
      for (size_t j = 0; j < count; ++j) {
        HWY_UNROLL(8)
        for (size_t v = 0; v < kAtOnce; ++v) {
          sums[v] = hn::MulAdd(
              Set(weights[j]),
              Load(base + keys[j] * stride + v * kLanes, head - i), sums[v]);
        }
      }
      for (size_t v = 0; v < kAtOnce; ++v)
        Store(sums[v], call.y[query.row] + first + i + v * kLanes, head - i);
    }
  }
}

void AttendImpl(const AttendCall& call, const Rows& table) {
  const size_t head = call.queries.width / call.heads;
  auto* attend = AttendRow<0>;
  if (head == 2 * kLanes) attend = AttendRow<2>;
  if (head == 4 * kLanes) attend = AttendRow<4>;
  if (head == 8 * kLanes) attend = AttendRow<8>;
  KeyFetcher fetcher(call, table.data, table.stride() * sizeof(float));
  ForEachQuery(
      call, fetcher, [](absl::Span<const int32_t>) {},
      [&](const Query& query) { attend(call, table, query, fetcher); });
}

}  // namespace
}  // namespace tokendrop::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tokendrop::simd {

HWY_EXPORT(AttendImpl);

void Attend(const AttendCall& call, const Rows& table) {
  HWY_DYNAMIC_DISPATCH(AttendImpl)(call, table);
}

}  // namespace tokendrop::simd
#endif  // HWY_ONCE
