// What is done row by row: normalisation, rotation, attention and the softmax.

#include <algorithm>
#include <bit>
#include <cmath>

#include "model/backends/cpu/simd.h"
#include "model/backends/cpu/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/backends/cpu/simd_rows.cc"
#include <hwy/foreach_target.h>

#include "model/backends/cpu/simd_math.h"

HWY_BEFORE_NAMESPACE();
namespace tokendrop::simd::HWY_NAMESPACE {
namespace {

// The fast Walsh-Hadamard transform. Its sums are the same for any vector
// width.
void RotateImpl(const float* from, size_t width, float* to) {
  const size_t size =
      std::min<size_t>(512, size_t{1} << std::countr_zero(width));
  constexpr hn::FixedTag<float, 4> kFour;
  const auto scale = hn::Set(kFour, 1 / std::sqrt(static_cast<float>(size)));
  const auto odd = hn::Dup128VecFromValues(kFour, 1, -1, 1, -1);
  const auto upper = hn::Dup128VecFromValues(kFour, 1, 1, -1, -1);
  const auto four = [&](size_t i) HWY_ATTR {
    const auto x = hn::Mul(hn::LoadU(kFour, from + i), scale);
    const auto pairs = hn::MulAdd(x, odd, hn::Shuffle2301(x));
    return hn::MulAdd(pairs, upper, hn::Shuffle1032(pairs));
  };
  for (size_t i = 0; i < width; i += kLeastRotated) {
    const auto a = four(i);
    const auto b = four(i + 4);
    const auto c = four(i + 8);
    const auto d = four(i + 12);
    hn::StoreU(hn::Add(hn::Add(a, b), hn::Add(c, d)), kFour, to + i);
    hn::StoreU(hn::Add(hn::Sub(a, b), hn::Sub(c, d)), kFour, to + i + 4);
    hn::StoreU(hn::Sub(hn::Add(a, b), hn::Add(c, d)), kFour, to + i + 8);
    hn::StoreU(hn::Sub(hn::Sub(a, b), hn::Sub(c, d)), kFour, to + i + 12);
  }
  for (size_t half = kLeastRotated; half < size; half *= 2) {
    for (float* low = to; low < to + width; low += 2 * half) {
      for (size_t i = 0; i < half; i += kLanes) {
        const Vector a = Load(low + i);
        const Vector b = Load(low + half + i);
        Store(hn::Add(a, b), low + i);
        Store(hn::Sub(a, b), low + half + i);
      }
    }
  }
}

void NormalizeImpl(const NormCall& call) {
  const auto& [x, weight, bias, epsilon, centres, y] = call;
  const size_t size = x.width;
  const Vector share = Set(1 / static_cast<float>(size));
  for (size_t row = 0; row < x.count; ++row) {
    const float* in = x[row];
    Vector sum = Set(0);
    for (size_t i = 0; centres && i < size; i += kLanes)
      sum = hn::Add(sum, Load(in + i, size - i));
    const Vector mean = hn::Mul(hn::SumOfLanes(kTag, sum), share);
    Vector squares = Set(0);
    for (size_t i = 0; i < size; i += kLanes) {
      const Vector centred =
          hn::Sub(Load(in + i, size - i, hn::GetLane(mean)), mean);
      squares = hn::MulAdd(centred, centred, squares);
    }
    const float variance = hn::ReduceSum(kTag, squares) * hn::GetLane(share);
    const Vector scale = Set(1 / std::sqrt(variance + epsilon));
    for (size_t i = 0; i < size; i += kLanes) {
      const size_t left = size - i;
      Store(hn::MulAdd(hn::Mul(hn::Sub(Load(in + i, left), mean), scale),
                       Load(weight + i, left), Load(bias + i, left)),
            y[row] + i);
    }
  }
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

HWY_INLINE float Maximum(const float* x, size_t size) {
  Vector most = Set(kNever);
  size_t i = 0;
  for (; i + 4 * kLanes <= size; i += 4 * kLanes) {
    most = hn::Max(most, hn::Max(hn::Max(Load(x + i), Load(x + i + kLanes)),
                                 hn::Max(Load(x + i + 2 * kLanes),
                                         Load(x + i + 3 * kLanes))));
  }
  for (; i < size; i += kLanes)
    most = hn::Max(most, Load(x + i, size - i, kNever));
  return hn::ReduceMax(kTag, most);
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
template <size_t kVectors>
HWY_FLATTEN void AttendRow(const AttendCall& call, size_t row, size_t position,
                           absl::Span<const int32_t> keys) {
  const size_t width = call.queries.width;
  const size_t head = kVectors > 0 ? kVectors * kLanes : width / call.heads;
  const size_t count = keys.size();
  const size_t padded = RoundUp(count, kLanes);
  const size_t stride = call.keys.stride();
  const Vector scale = Set(call.scale);

  float* weights = call.scratch;
  for (size_t first = 0; first < width; first += head, weights += padded) {
    const float* query = call.queries[row] + first;
    const float* base = call.keys.data + first;
    const auto product = [&](size_t j) HWY_ATTR {
      const float* key = base + keys[j] * stride;
      Vector sum = hn::Mul(Load(query, head), Load(key, head));
      for (size_t i = kLanes; i < head; i += kLanes)
        sum =
            hn::MulAdd(Load(query + i, head - i), Load(key + i, head - i), sum);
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
      const float* base = call.keys.data + width + first + i;
      Vector sums[kAtOnce];
      for (Vector& sum : sums) sum = Set(0);
      for (size_t j = 0; j < count; ++j) {
        for (size_t v = 0; v < kAtOnce; ++v) {
          sums[v] = hn::MulAdd(
              Set(weights[j]),
              Load(base + keys[j] * stride + v * kLanes, head - i), sums[v]);
        }
      }
      for (size_t v = 0; v < kAtOnce; ++v)
        Store(sums[v], call.y[row] + first + i + v * kLanes, head - i);
    }
  }
}

void AttendImpl(const AttendCall& call) {
  const size_t head = call.queries.width / call.heads;
  auto* attend = AttendRow<0>;
  if (head == 2 * kLanes) attend = AttendRow<2>;
  if (head == 4 * kLanes) attend = AttendRow<4>;
  if (head == 8 * kLanes) attend = AttendRow<8>;
  const AttentionPlan& plan = *call.plan;
  for (int g = call.first_group; g < call.end_group; ++g) {
    const auto keys =
        absl::MakeConstSpan(plan.key_rows)
            .subspan(plan.key_offsets[g],
                     plan.key_offsets[g + 1] - plan.key_offsets[g]);
    const int32_t first = plan.query_offsets[g];
    for (int32_t row = first; row < plan.query_offsets[g + 1]; ++row) {
      const size_t position = keys.size() - (plan.query_offsets[g + 1] - row);
      attend(call, row, position,
             plan.causal ? keys.subspan(0, row - first + 1) : keys);
    }
  }
}

void KeepLargest(absl::Span<const float> logits, TokenId first,
                 absl::Span<const TokenId> banned, absl::Span<Candidate> best) {
  const float& bar = best.back().log_probability;
  for (size_t i = 0; i < logits.size(); i += kLanes) {
    const auto above =
        hn::Gt(Load(&logits[i], logits.size() - i, kNever), Set(bar));
    for (uint64_t lanes = hn::BitsFromMask(kTag, above); lanes != 0;
         lanes &= lanes - 1) {
      const size_t at = i + hwy::Num0BitsBelowLS1Bit_Nonzero64(lanes);
      const Candidate candidate{.id = first + static_cast<TokenId>(at),
                                .log_probability = logits[at]};
      if (logits[at] <= bar || std::ranges::binary_search(banned, candidate.id))
        continue;
      size_t place = best.size() - 1;
      for (; place > 0 && logits[at] > best[place - 1].log_probability; --place)
        best[place] = best[place - 1];
      best[place] = candidate;
    }
  }
}

ExpSum ScanLogitsImpl(absl::Span<const float> logits, TokenId first,
                      absl::Span<const TokenId> banned,
                      absl::Span<Candidate> best) {
  const float most = std::max(Maximum(logits.data(), logits.size()), -1e30F);
  Vector sum = Set(0);
  for (size_t i = 0; i < logits.size(); i += kLanes) {
    sum = hn::Add(sum, Exp(hn::Sub(Load(&logits[i], logits.size() - i, kNever),
                                   Set(most))));
  }
  if (most > best.back().log_probability)
    KeepLargest(logits, first, banned, best);
  return {.most = most, .scaled_sum = hn::ReduceSum(kTag, sum)};
}

}  // namespace
}  // namespace tokendrop::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tokendrop::simd {

HWY_EXPORT(RotateImpl);
HWY_EXPORT(NormalizeImpl);
HWY_EXPORT(AttendImpl);
HWY_EXPORT(ScanLogitsImpl);

void Rotate(const float* from, size_t width, float* to) {
  HWY_DYNAMIC_DISPATCH(RotateImpl)(from, width, to);
}

void Normalize(const NormCall& call) {
  HWY_DYNAMIC_DISPATCH(NormalizeImpl)(call);
}

void Attend(const AttendCall& call) { HWY_DYNAMIC_DISPATCH(AttendImpl)(call); }

ExpSum ScanLogits(absl::Span<const float> logits, TokenId first,
                  absl::Span<const TokenId> banned,
                  absl::Span<Candidate> best) {
  return HWY_DYNAMIC_DISPATCH(ScanLogitsImpl)(logits, first, banned, best);
}

}  // namespace tokendrop::simd
#endif  // HWY_ONCE
