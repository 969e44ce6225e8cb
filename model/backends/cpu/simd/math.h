// Vector helpers. Highway includes this file once for each instruction set.
#if defined(TOKENDROP_MODEL_BACKENDS_CPU_SIMD_MATH_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef TOKENDROP_MODEL_BACKENDS_CPU_SIMD_MATH_H_
#undef TOKENDROP_MODEL_BACKENDS_CPU_SIMD_MATH_H_
#else
#define TOKENDROP_MODEL_BACKENDS_CPU_SIMD_MATH_H_
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <numbers>

#include "model/transformer/rows.h"

HWY_BEFORE_NAMESPACE();
namespace tokendrop::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::ScalableTag<float>;
using Vector = hn::Vec<Tag>;
inline constexpr Tag kTag;
inline constexpr hn::RebindToSigned<Tag> kIntTag;
using IntVector = hn::Vec<decltype(kIntTag)>;
inline constexpr size_t kLanes = hn::MaxLanes(kTag);
inline constexpr size_t kLine = 64;  // Bytes in a cache line.

HWY_INLINE Vector Set(float value) { return hn::Set(kTag, value); }

// Loads and stores of at most `left` values; the other lanes read as `fill`.
HWY_INLINE Vector Load(const float* from, size_t left = kLanes,
                       float fill = 0) {
  return HWY_LIKELY(left >= kLanes) ? hn::LoadU(kTag, from)
                                    : hn::LoadNOr(Set(fill), kTag, from, left);
}

HWY_INLINE void Store(Vector value, float* to, size_t left = kLanes) {
  if (HWY_LIKELY(left >= kLanes)) {
    hn::StoreU(value, kTag, to);
  } else {
    hn::StoreN(value, kTag, to, left);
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

// For sizes below 2^22. It is quicker than NearestInt, which minds larger ones.
HWY_INLINE IntVector Nearest(Vector x) {
  const Vector rounder = Set(0x1.8p23F);
  return hn::Sub(hn::BitCast(kIntTag, hn::Add(x, rounder)),
                 hn::BitCast(kIntTag, rounder));
}

// It is never 0, so that it can be divided by.
HWY_INLINE float LargestSize(const float* x, size_t size) {
  Vector most = Set(1e-20F);
  for (size_t i = 0; i < size; i += kLanes)
    most = hn::Max(most, hn::Abs(Load(x + i, size - i)));
  return hn::ReduceMax(kTag, most);
}

// Lane j of the result is the sum of the lanes of `term(first + j)`, which
// takes far fewer shuffles than summing each alone. Lanes from `end` on mean
// nothing.
template <size_t kCount = kLanes, typename Term>
HWY_INLINE auto SumEach(size_t first, size_t end, const Term& term) {
  constexpr hn::DFromV<decltype(term(first))> kSumTag;
  if constexpr (kCount == 1) {
    return term(std::min(first, end - 1));
  } else {
    if (kCount >= 4 && first >= end) return hn::Zero(kSumTag);
    const auto low = SumEach<kCount / 2>(first, end, term);
    const auto high = SumEach<kCount / 2>(first + kCount / 2, end, term);
    return hn::Add(hn::ConcatEven(kSumTag, high, low),
                   hn::ConcatOdd(kSumTag, high, low));
  }
}

// The polynomial with these coefficients, the constant first.
template <typename... Rest>
HWY_INLINE Vector Polynomial(Vector x, float constant, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return Set(constant);
  } else {
    return hn::MulAdd(Polynomial(x, rest...), x, Set(constant));
  }
}

// e^x for x up to 80, as 2^n * 2^f with n whole and |f| <= 1/2, the second by
// Taylor's series. It stops at e^-60, to keep clear of slow denormal numbers.
HWY_INLINE Vector Exp(Vector x) {
  const Vector log2e = Set(std::numbers::log2e_v<float>);
  const Vector rounder = Set(0x1.8p23F);  // Leaves n in a sum's lowest bits.
  x = hn::Max(Set(-60), x);
  const Vector sum = hn::MulAdd(x, log2e, rounder);
  const Vector f = hn::MulAdd(x, log2e, hn::Sub(rounder, sum));
  const Vector power =
      Polynomial(f, 1.0F, 0.693147181F, 0.240226507F, 0.0555041087F,
                 0.00961812911F, 0.00133335581F, 0.000154035304F);
  return hn::BitCast(kTag,
                     hn::Add(hn::BitCast(kIntTag, power),
                             hn::ShiftLeft<23>(hn::BitCast(kIntTag, sum))));
}

HWY_INLINE Vector Swish(Vector x) {
  return hn::Div(x, hn::Add(Set(1), Exp(hn::Min(Set(60), hn::Neg(x)))));
}

// With the error function by Abramowitz and Stegun's formula 7.1.26.
HWY_INLINE Vector Gelu(Vector x) {
  const Vector z = hn::Mul(hn::Abs(x), Set(1 / std::numbers::sqrt2_v<float>));
  const Vector t = hn::Div(Set(1), hn::MulAdd(z, Set(0.3275911F), Set(1)));
  const Vector erfc =
      hn::Mul(Polynomial(t, 0.0F, 0.254829592F, -0.284496736F, 1.421413741F,
                         -1.453152027F, 1.061405429F),
              Exp(hn::Neg(hn::Mul(z, z))));
  return hn::NegMulAdd(hn::Mul(hn::Abs(x), Set(0.5F)), erfc,
                       hn::Max(Set(0), x));
}

// x (1 + tanh(u)) / 2, which is x times the logistic function of 2u.
HWY_INLINE Vector GeluTanh(Vector x) {
  const Vector minus_2u =
      hn::Mul(x, Polynomial(hn::Mul(x, x), -1.595769122F, -0.0713548163F));
  return hn::Div(x, hn::Add(Set(1), Exp(hn::Min(Set(60), minus_2u))));
}

}  // namespace tokendrop::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TOKENDROP_MODEL_BACKENDS_CPU_SIMD_MATH_H_
