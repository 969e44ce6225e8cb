// What is done row by row: normalisation, rotation and the softmax.

#include <algorithm>
#include <bit>
#include <cmath>

#include "model/backends/cpu/simd/simd.h"
#include "model/backends/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/backends/cpu/simd/rows.cc"
#include <hwy/foreach_target.h>

#include "model/backends/cpu/simd/math.h"

HWY_BEFORE_NAMESPACE();
namespace tokendrop::simd::HWY_NAMESPACE {
namespace {

// The butterflies between the lanes of one vector.
HWY_INLINE Vector MixLanes(Vector x) {
  const auto signs = [](int32_t bit) HWY_ATTR {
    const auto is_upper =
        hn::TestBit(hn::Iota(kIntTag, 0), hn::Set(kIntTag, bit));
    return hn::IfThenElse(hn::RebindMask(kTag, is_upper), Set(-1), Set(1));
  };
  x = hn::MulAdd(x, signs(1), hn::Shuffle2301(x));
  x = hn::MulAdd(x, signs(2), hn::Shuffle1032(x));
#if HWY_MAX_BYTES >= 32
  x = hn::MulAdd(x, signs(4), hn::SwapAdjacentBlocks(x));
#endif
  if (kLanes == 16)
    x = hn::MulAdd(x, signs(8), hn::ConcatLowerUpper(kTag, x, x));
  return x;
}

// The fast Walsh-Hadamard transform. Its sums are the same for any vector
// width.
void RotateImpl(const float* from, size_t width, float* to) {
  const size_t size =
      std::min<size_t>(512, size_t{1} << std::countr_zero(width));
  const Vector scale = Set(1 / std::sqrt(static_cast<float>(size)));
  for (size_t i = 0; i < width; i += kLanes)
    Store(MixLanes(hn::Mul(Load(from + i), scale)), to + i);
  size_t step = kLanes;
  for (; 4 * step <= size; step *= 4) {
    for (float* group = to; group < to + width; group += 4 * step) {
      for (float* x = group; x < group + step; x += kLanes) {
        const Vector a = Load(x);
        const Vector b = Load(x + step);
        const Vector c = Load(x + 2 * step);
        const Vector d = Load(x + 3 * step);
        Store(hn::Add(hn::Add(a, b), hn::Add(c, d)), x);
        Store(hn::Add(hn::Sub(a, b), hn::Sub(c, d)), x + step);
        Store(hn::Sub(hn::Add(a, b), hn::Add(c, d)), x + 2 * step);
        Store(hn::Sub(hn::Sub(a, b), hn::Sub(c, d)), x + 3 * step);
      }
    }
  }
  for (float* group = to; step < size && group < to + width; group += size) {
    for (float* x = group; x < group + step; x += kLanes) {
      const Vector a = Load(x);
      const Vector b = Load(x + step);
      Store(hn::Add(a, b), x);
      Store(hn::Sub(a, b), x + step);
    }
  }
}

// Several rows at once, as each sum must wait for the one before it.
template <size_t kRows>
HWY_INLINE void NormalizeRows(const NormCall& call, size_t first) {
  const Rows& x = call.x;
  const float* weight = call.weight;
  const float* bias = call.bias;
  const size_t size = x.width;
  const float share = 1 / static_cast<float>(size);
  const auto for_each = [&](const auto& take) HWY_ATTR {
    size_t i = 0;
    for (; i + kLanes <= size; i += kLanes) {
      HWY_UNROLL(4)
      for (size_t r = 0; r < kRows; ++r) take(r, i, kLanes);
    }
    for (size_t r = 0; i < size && r < kRows; ++r) take(r, i, size - i);
  };
  const float* in = x[first];
  float* out = call.y[first];
  const size_t stride = x.stride();
  Vector means[kRows];
  Vector scales[kRows];
  for (size_t r = 0; r < kRows; ++r) means[r] = scales[r] = Set(0);
  if (call.centres) {
    for_each([&](size_t r, size_t i, size_t left) HWY_ATTR {
      means[r] = hn::Add(means[r], Load(in + r * stride + i, left));
    });
    for (Vector& mean : means)
      mean = hn::Mul(hn::SumOfLanes(kTag, mean), Set(share));
  }
  const auto centred = [&](size_t r, size_t i, size_t left) HWY_ATTR {
    return hn::Sub(Load(in + r * stride + i, left, hn::GetLane(means[r])),
                   means[r]);
  };
  for_each([&](size_t r, size_t i, size_t left) HWY_ATTR {
    const Vector own = centred(r, i, left);
    scales[r] = hn::MulAdd(own, own, scales[r]);
  });
  for (Vector& scale : scales)
    scale =
        Set(1 / std::sqrt(hn::ReduceSum(kTag, scale) * share + call.epsilon));
  for_each([&](size_t r, size_t i, size_t left) HWY_ATTR {
    Store(hn::MulAdd(hn::Mul(centred(r, i, left), scales[r]),
                     Load(weight + i, left), Load(bias + i, left)),
          out + r * stride + i, left);
  });
}

HWY_FLATTEN void NormalizeImpl(const NormCall& call) {
  size_t row = 0;
  for (; row + 4 <= call.x.count; row += 4) NormalizeRows<4>(call, row);
  for (; row < call.x.count; ++row) NormalizeRows<1>(call, row);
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
HWY_EXPORT(ScanLogitsImpl);

void Rotate(const float* from, size_t width, float* to) {
  HWY_DYNAMIC_DISPATCH(RotateImpl)(from, width, to);
}

void Normalize(const NormCall& call) {
  HWY_DYNAMIC_DISPATCH(NormalizeImpl)(call);
}

ExpSum ScanLogits(absl::Span<const float> logits, TokenId first,
                  absl::Span<const TokenId> banned,
                  absl::Span<Candidate> best) {
  return HWY_DYNAMIC_DISPATCH(ScanLogitsImpl)(logits, first, banned, best);
}

}  // namespace tokendrop::simd
#endif  // HWY_ONCE
