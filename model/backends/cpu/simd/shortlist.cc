// Chooses the outputs with the largest estimates, and computes their logits.

#include <algorithm>
#include <cmath>
#include <variant>

#include "model/backends/cpu/simd/outputs.h"
#include "model/backends/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/backends/cpu/simd/shortlist.cc"
#include <hwy/foreach_target.h>

#include "model/backends/cpu/simd/layout.h"

HWY_BEFORE_NAMESPACE();
namespace tokendrop::simd::HWY_NAMESPACE {
namespace {

// The list must be padded with kNever.
HWY_INLINE size_t CountFrom(const Shortlist& list, float bar) {
  size_t count = 0;
  for (size_t i = 0; i < list.size; i += kLanes)
    count += hn::CountTrue(kTag, hn::Ge(Load(list.estimates + i), Set(bar)));
  return count;
}

// A bar that `count` estimates reach, found by halving. If more do, some are
// equal to it.
float FindBar(const Shortlist& list, size_t count, float largest) {
  Vector least = Set(largest);
  for (size_t i = 0; i < list.size; i += kLanes)
    least = hn::Min(least, Load(list.estimates + i, list.size - i, largest));
  float low = hn::ReduceMin(kTag, least);
  float high = std::nextafter(largest, INFINITY);
  for (size_t above = list.size; above > count;) {
    const float middle = low / 2 + high / 2;
    if (!(low < middle && middle < high)) break;
    const size_t found = CountFrom(list, middle);
    (found < count ? high : low) = middle;
    if (found >= count) above = found;
  }
  return low;
}

void PruneImpl(Shortlist& list) {
  if (list.size <= list.least) return;
  Store(Set(kNever), list.estimates + list.size);
  const float largest = Maximum(list.estimates, list.size);
  const float in_reach = largest - list.reach;
  const size_t count =
      std::clamp(CountFrom(list, in_reach), list.least, list.most);
  const float bar = FindBar(list, count, largest);
  size_t kept = 0;
  for (size_t i = 0; i < list.size; i += kLanes) {
    const Vector estimates = Load(list.estimates + i);
    const auto is_kept = hn::Ge(estimates, Set(bar));
    hn::StoreU(hn::Compress(hn::LoadU(kIntTag, list.ids + i),
                            hn::RebindMask(kIntTag, is_kept)),
               kIntTag, list.ids + kept);
    Store(hn::Compress(estimates, is_kept), list.estimates + kept);
    kept += hn::CountTrue(kTag, is_kept);
  }
  for (size_t i = kept; kept > count && i > 0;) {
    if (list.estimates[--i] != bar) continue;
    std::shift_left(list.estimates + i, list.estimates + kept, 1);
    std::shift_left(list.ids + i, list.ids + kept--, 1);
  }
  list.size = list.kept = count;  // Infinite estimates may have left more.
  list.bar = count == list.most ? bar : std::min(bar, in_reach);
}

template <size_t kSampled>
HWY_INLINE Sample SumSample(absl::Span<const float> estimates) {
  const auto for_each = [&](const auto& take) HWY_ATTR {
    for (size_t first = 0; first < estimates.size(); first += kBlock) {
      for (size_t i = 0; i < kSampled; i += kLanes)
        take(Load(estimates.data() + first + i));
    }
  };
  Vector most = Set(-1e30F);
  for_each([&](Vector own) HWY_ATTR { most = hn::Max(most, own); });
  most = hn::MaxOfLanes(kTag, most);
  Vector exps = Set(0);
  Vector sum = Set(0);
  Vector squares = Set(0);
  for_each([&](Vector own) HWY_ATTR {
    exps = hn::Add(exps, Exp(hn::Sub(own, most)));
    own = hn::IfThenElseZero(hn::Gt(own, Set(kNever)), own);
    sum = hn::Add(sum, own);
    squares = hn::MulAdd(own, own, squares);
  });
  return {.exps = {hn::GetLane(most), hn::ReduceSum(kTag, exps)},
          .sum = hn::ReduceSum(kTag, sum),
          .squares = hn::ReduceSum(kTag, squares)};
}

Sample OfferImpl(absl::Span<const float> estimates, TokenId first,
                 size_t sampled, Shortlist& list) {
  float* const values = list.estimates;
  TokenId* const ids = list.ids;
  size_t size = list.size;
  size_t full = 2 * std::max(list.kept, list.least);
  Vector bar = Set(list.bar);
  for (size_t block = 0; block < estimates.size(); block += kBlock) {
    const float* own = estimates.data() + block;
    uint64_t bits = 0;
    HWY_UNROLL(16)
    for (size_t i = 0; i < kBlock; i += kLanes)
      bits |= hn::BitsFromMask(kTag, hn::Ge(Load(own + i), bar)) << i;
    // Writing some in vain costs less than a branch that cannot be foreseen.
    const size_t end = size + hwy::PopCount(bits);
    do {
      for (int i = 0; i < 3; ++i, bits &= bits - 1, ++size) {
        const size_t at =
            hwy::Num0BitsBelowLS1Bit_Nonzero64(bits | uint64_t{1} << 63);
        values[size] = own[at];
        ids[size] = first + static_cast<TokenId>(block + at);
      }
    } while (bits != 0);
    list.size = size = end;
    if (size < full) continue;
    PruneImpl(list);
    size = list.size;
    full = 2 * list.kept;
    bar = Set(list.bar);
  }
  return sampled == kBlock ? SumSample<kBlock>(estimates)
                           : SumSample<kBlock / 4>(estimates);
}

using HWY_NAMESPACE::LoadAt;

HWY_INLINE Vector LoadAt(const int8_t* values, size_t i) {
  constexpr hn::Rebind<int8_t, Tag> kFewLevelsTag;
  return hn::ConvertTo(
      kTag, hn::PromoteTo(kIntTag, hn::LoadU(kFewLevelsTag, values + i)));
}

template <typename Weight>
void Read(const Weight* row, size_t in, float scale, float* to) {
  for (size_t k = 0; k < in; k += kLanes)
    Store(hn::Mul(LoadAt(row, k), Set(scale)), to + k);
}

void ReadOutputImpl(const OutputRows& layer, size_t output, float* weights) {
  std::visit(
      [&](const auto* all) {
        Read(all + output * layer.in, layer.in, layer.scales[output], weights);
      },
      layer.weights);
}

template <typename Weight>
HWY_NOINLINE void Score(const OutputRows& layer, const Weight* weights,
                        const float* x, absl::Span<const TokenId> outputs,
                        float* logits) {
  constexpr size_t kBytesAhead = 8192;
  const size_t in = layer.in;
  const size_t ahead = std::max<size_t>(kBytesAhead / sizeof(Weight) / in, 1);
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Weight* row = weights + outputs[i] * in;
    const Weight* later =
        weights + outputs[std::min(i + ahead, outputs.size() - 1)] * in;
    Vector sums[4] = {Set(0), Set(0), Set(0), Set(0)};
    for (size_t k = 0; k < in; k += 4 * kLanes) {
      for (size_t at = 0; at < 4 * kLanes; at += kLine / sizeof(Weight))
        __builtin_prefetch(later + k + at, /*rw=*/0, /*locality=*/2);
      for (size_t v = 0; v < 4; ++v) {
        sums[v] = hn::MulAdd(LoadAt(row + k, v * kLanes),
                             Load(x + k + v * kLanes), sums[v]);
      }
    }
    logits[i] = hn::ReduceSum(
        kTag, hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3])));
  }
  // In a pass of their own, these wait for memory all at once.
  for (size_t i = 0; i < outputs.size(); ++i)
    logits[i] = logits[i] * layer.scales[outputs[i]] + layer.bias[outputs[i]];
}

void ScoreOutputsImpl(const OutputRows& layer, const float* x,
                      absl::Span<const TokenId> outputs, float* logits) {
  std::visit([&](const auto* all) { Score(layer, all, x, outputs, logits); },
             layer.weights);
}

}  // namespace
}  // namespace tokendrop::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tokendrop::simd {

HWY_EXPORT(PruneImpl);
HWY_EXPORT(OfferImpl);
HWY_EXPORT(ReadOutputImpl);
HWY_EXPORT(ScoreOutputsImpl);

void Prune(Shortlist& list) { HWY_DYNAMIC_DISPATCH(PruneImpl)(list); }

Sample Offer(absl::Span<const float> estimates, TokenId first, size_t sampled,
             Shortlist& list) {
  return HWY_DYNAMIC_DISPATCH(OfferImpl)(estimates, first, sampled, list);
}

void ReadOutput(const OutputRows& layer, size_t output, float* weights) {
  HWY_DYNAMIC_DISPATCH(ReadOutputImpl)(layer, output, weights);
}

void ScoreOutputs(const OutputRows& layer, const float* x,
                  absl::Span<const TokenId> outputs, float* logits) {
  HWY_DYNAMIC_DISPATCH(ScoreOutputsImpl)(layer, x, outputs, logits);
}

}  // namespace tokendrop::simd
#endif  // HWY_ONCE
