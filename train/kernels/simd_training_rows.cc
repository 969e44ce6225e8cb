// What training does row by row: bias, dropout, normalisation and the loss.

#include <cmath>

#include "model/backends/cpu/simd/targets.h"
#include "train/kernels/simd_training.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "train/kernels/simd_training_rows.cc"
#include <hwy/foreach_target.h>

#include "model/backends/cpu/simd/math.h"

HWY_BEFORE_NAMESPACE();
namespace tokendrop::simd::HWY_NAMESPACE {
namespace {

// Calls `body(column, columns left)` for each vector of a row. The count is a
// constant for whole vectors, which spares their loads a test.
template <typename Body>
HWY_INLINE void Along(size_t width, Body body) {
  size_t i = 0;
  for (; i + kLanes <= width; i += kLanes) body(i, kLanes);
  if (i < width) body(i, width - i);
}

HWY_INLINE void AddTo(float* sums, Vector value, size_t left) {
  Store(hn::Add(Load(sums, left), value), sums, left);
}

constexpr hn::RebindToUnsigned<Tag> kBits;

// For the places from `at` on. It is MurmurHash3's finaliser, with a half of
// the key before each round.
HWY_INLINE auto RandomBits(uint64_t key, size_t at) {
  auto h = hn::Add(hn::Iota(kBits, 0),
                   hn::Set(kBits, static_cast<uint32_t>(key + at)));
  h = hn::Mul(hn::Xor(h, hn::ShiftRight<16>(h)), hn::Set(kBits, 0x85ebca6b));
  h = hn::Xor(h, hn::Set(kBits, static_cast<uint32_t>(key >> 32)));
  return hn::Mul(hn::Xor(h, hn::ShiftRight<13>(h)), hn::Set(kBits, 0xc2b2ae35));
}

class DropoutMask {
 public:
  HWY_INLINE explicit DropoutMask(const Dropout& dropout)
      : key_(dropout.key),
        threshold_(static_cast<uint32_t>(dropout.rate * 0x1p32)),
        scale_(1 / (1 - dropout.rate)) {}

  // `x` holds the values from place `at` on.
  HWY_INLINE Vector Apply(Vector x, size_t at) const {
    if (threshold_ == 0) return x;
    const auto is_hit =
        hn::Lt(RandomBits(key_, at), hn::Set(kBits, threshold_));
    return hn::IfThenZeroElse(hn::RebindMask(kTag, is_hit),
                              hn::Mul(x, Set(scale_)));
  }

 private:
  uint64_t key_;
  uint32_t threshold_;
  float scale_;
};

HWY_FLATTEN size_t FinishLinearImpl(const Block& block,
                                    const Epilogue& epilogue, float* y) {
  const Epilogue e = epilogue;  // A copy, which no store can change.
  const DropoutMask mask(e.dropout);
  size_t active = 0;
  const size_t width = block.width;
  for (size_t at = block.first * width; at < block.end * width; at += width) {
    Along(width, [&](size_t i, size_t left) HWY_ATTR {
      Vector x = hn::Add(Load(y + at + i, left), Load(e.bias + i, left));
      if (e.relu) {
        // Unlike a maximum, this keeps a NaN.
        x = hn::IfThenZeroElse(hn::Lt(x, Set(0)), x);
        active += hn::CountTrue(kTag, hn::Gt(x, Set(0)));
      }
      x = mask.Apply(x, at + i);
      if (e.residual != nullptr)
        x = hn::Add(x, Load(e.residual + at + i, left));
      Store(x, y + at + i, left);
    });
  }
  return active;
}

HWY_FLATTEN void FinishLinearBackwardImpl(const Block& block,
                                          const EpilogueGradient& gradient) {
  EpilogueGradient g = gradient;
  const DropoutMask mask(g.dropout);
  const size_t width = block.width;
  for (size_t at = block.first * width; at < block.end * width; at += width) {
    Along(width, [&](size_t i, size_t left) HWY_ATTR {
      Vector d = mask.Apply(Load(g.dy + at + i, left), at + i);
      if (g.relu)
        d = hn::IfThenElseZero(hn::Gt(Load(g.y + at + i, left), Set(0)), d);
      if (g.product != nullptr) Store(d, g.product + i, left);
      AddTo(g.bias + i, d, left);
    });
    if (g.product != nullptr) g.product += width;
  }
}

// A row's values, centred if the norm does that, and scaled to a mean square
// of 1.
class Standardized {
 public:
  HWY_INLINE Standardized(const float* row, size_t width,
                          const Normalization& norm)
      : row_(row) {
    const float share = 1 / static_cast<float>(width);
    Vector sum = Set(0);
    Along(width, [&](size_t i, size_t left)
                     HWY_ATTR { sum = hn::Add(sum, Load(row + i, left)); });
    mean_ = norm.centres ? hn::ReduceSum(kTag, sum) * share : 0;
    Vector squares = Set(0);
    Along(width, [&](size_t i, size_t left) HWY_ATTR {
      const Vector centred = hn::Sub(Load(row + i, left, mean_), Set(mean_));
      squares = hn::MulAdd(centred, centred, squares);
    });
    scale_ = 1 / std::sqrt(hn::ReduceSum(kTag, squares) * share + norm.epsilon);
  }

  HWY_INLINE Vector At(size_t i, size_t left) const {
    return hn::Mul(hn::Sub(Load(row_ + i, left, mean_), Set(mean_)),
                   Set(scale_));
  }
  float scale() const { return scale_; }

 private:
  const float* row_;
  float mean_;
  float scale_;
};

HWY_FLATTEN void LayerNormImpl(const Block& block, const float* x,
                               const Normalization& norm, const float* bias,
                               float* y) {
  const float* weight = norm.weight;
  const size_t width = block.width;
  for (size_t at = block.first * width; at < block.end * width; at += width) {
    const Standardized row(x + at, width, norm);
    Along(width, [&](size_t i, size_t left) HWY_ATTR {
      Store(hn::MulAdd(row.At(i, left), Load(weight + i, left),
                       Load(bias + i, left)),
            y + at + i, left);
    });
  }
}

// With z the standardized row and d = dy * weight, the gradient of the row is
// scale * (d - mean(d) - z * mean(d * z)), without mean(d) if it is not
// centred.
HWY_FLATTEN void LayerNormBackwardImpl(const Block& block, const float* x,
                                       const Normalization& norm,
                                       const LayerNormGradient& gradient) {
  const float* weight = norm.weight;
  const LayerNormGradient g = gradient;
  const size_t width = block.width;
  const Vector share = Set(1 / static_cast<float>(width));
  for (size_t at = block.first * width; at < block.end * width; at += width) {
    const Standardized row(x + at, width, norm);
    Vector sum = Set(0);
    Vector along = Set(0);
    Along(width, [&](size_t i, size_t left) HWY_ATTR {
      const Vector dy = Load(g.dy + at + i, left);
      const Vector d = hn::Mul(dy, Load(weight + i, left));
      const Vector z = row.At(i, left);
      sum = hn::Add(sum, d);
      along = hn::MulAdd(d, z, along);
      AddTo(g.weight + i, hn::Mul(dy, z), left);
      AddTo(g.bias + i, dy, left);
    });
    sum = norm.centres ? hn::Mul(hn::SumOfLanes(kTag, sum), share) : Set(0);
    along = hn::Mul(hn::SumOfLanes(kTag, along), share);
    Along(width, [&](size_t i, size_t left) HWY_ATTR {
      const Vector centred =
          hn::MulSub(Load(g.dy + at + i, left), Load(weight + i, left), sum);
      Store(hn::Mul(hn::NegMulAdd(row.At(i, left), along, centred),
                    Set(row.scale())),
            g.x + at + i, left);
    });
  }
}

HWY_FLATTEN double SoftmaxLossImpl(const Block& block,
                                   const SoftmaxLossCall& call) {
  const SoftmaxLossCall c = call;
  const size_t width = block.width;
  const float spread = c.smoothing / static_cast<float>(width);
  const float on_label = 1 - c.smoothing;
  double loss = 0;
  for (size_t r = block.first; r < block.end; ++r) {
    float* row = c.logits + r * width;
    const TokenId label = c.labels[r];
    const auto logit = [&](size_t i, size_t left, float fill) HWY_ATTR {
      return hn::Add(Load(row + i, left, fill), Load(c.bias + i, left));
    };
    Vector most = Set(kNever);
    Vector sum = Set(0);
    Along(width, [&](size_t i, size_t left) HWY_ATTR {
      most = hn::Max(most, logit(i, left, kNever));
      sum = hn::Add(sum, logit(i, left, 0));
    });
    most = hn::MaxOfLanes(kTag, most);
    loss += hn::GetLane(most) - on_label * (row[label] + c.bias[label]) -
            spread * hn::ReduceSum(kTag, sum);

    sum = Set(0);
    Along(width, [&](size_t i, size_t left) HWY_ATTR {
      const Vector e = Exp(hn::Sub(logit(i, left, kNever), most));
      Store(e, row + i, left);
      sum = hn::Add(sum, e);
    });
    const float total = hn::ReduceSum(kTag, sum);
    loss += std::log(total);

    row[label] -= on_label * total;
    const Vector inverse = Set(1 / total);
    Along(width, [&](size_t i, size_t left) HWY_ATTR {
      const Vector d = hn::MulSub(Load(row + i, left), inverse, Set(spread));
      Store(d, row + i, left);
      AddTo(c.bias_gradient + i, d, left);
    });
  }
  return loss;
}

HWY_FLATTEN void ThinImpl(const Block& block, const Thinning& thinning,
                          float* x) {
  const float least = thinning.least;
  const uint64_t key = thinning.key;
  const size_t start = block.first * block.width;
  Along((block.end - block.first) * block.width, [&](size_t i,
                                                     size_t left) HWY_ATTR {
    const Vector value = Load(x + start + i, left);
    const auto draw = hn::ShiftRight<8>(RandomBits(key, start + i));
    const Vector bar = hn::Mul(hn::ConvertTo(kTag, hn::BitCast(kIntTag, draw)),
                               Set(least * 0x1p-24F));
    const Vector size = hn::Abs(value);
    Store(
        hn::IfThenZeroElse(hn::Le(size, bar),
                           hn::CopySignToAbs(hn::Max(Set(least), size), value)),
        x + start + i, left);
  });
}

}  // namespace
}  // namespace tokendrop::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tokendrop::simd {

HWY_EXPORT(FinishLinearImpl);
HWY_EXPORT(FinishLinearBackwardImpl);
HWY_EXPORT(LayerNormImpl);
HWY_EXPORT(LayerNormBackwardImpl);
HWY_EXPORT(SoftmaxLossImpl);
HWY_EXPORT(ThinImpl);

size_t FinishLinear(const Block& block, const Epilogue& epilogue, float* y) {
  return HWY_DYNAMIC_DISPATCH(FinishLinearImpl)(block, epilogue, y);
}

void FinishLinearBackward(const Block& block,
                          const EpilogueGradient& gradient) {
  HWY_DYNAMIC_DISPATCH(FinishLinearBackwardImpl)(block, gradient);
}

void LayerNorm(const Block& block, const float* x, const Normalization& norm,
               const float* bias, float* y) {
  HWY_DYNAMIC_DISPATCH(LayerNormImpl)(block, x, norm, bias, y);
}

void LayerNormBackward(const Block& block, const float* x,
                       const Normalization& norm,
                       const LayerNormGradient& gradient) {
  HWY_DYNAMIC_DISPATCH(LayerNormBackwardImpl)(block, x, norm, gradient);
}

double SoftmaxLoss(const Block& block, const SoftmaxLossCall& call) {
  return HWY_DYNAMIC_DISPATCH(SoftmaxLossImpl)(block, call);
}

void Thin(const Block& block, const Thinning& thinning, float* x) {
  HWY_DYNAMIC_DISPATCH(ThinImpl)(block, thinning, x);
}

}  // namespace tokendrop::simd
#endif  // HWY_ONCE
