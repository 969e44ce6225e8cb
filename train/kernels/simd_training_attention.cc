// Attention within one sentence, without padding, and its gradient.
//
// Scores are kept with a row for each key and a lane for each query, so that
// the softmax needs no sum across lanes. Shapes: Q queries, K keys, H the width
// of a head.

#include <algorithm>
#include <vector>

#include "model/backends/cpu/simd/targets.h"
#include "train/kernels/simd_training.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "train/kernels/simd_training_attention.cc"
#include <hwy/foreach_target.h>

#include "model/backends/cpu/simd/math.h"

HWY_BEFORE_NAMESPACE();
namespace tokendrop::simd::HWY_NAMESPACE {
namespace {

// c = a b. Only `a` may be transposed, as its values are read one by one.
struct Product {
  size_t rows;
  size_t depth;
  size_t columns;
  const float* a;
  size_t a_row_step;
  size_t a_depth_step;
  const float* b;
  size_t b_stride;
  float* c;
  size_t c_stride;
};

// A tile that would pass the last row repeats it. `left` is for the last
// vector.
template <size_t kRows, size_t kVectors>
HWY_INLINE void MultiplyColumns(const Product& p, size_t column, size_t left) {
  const auto count = [left](size_t v) {
    return v + 1 == kVectors ? left : kLanes;
  };
  for (size_t first = 0; first < p.rows; first += kRows) {
    const float* a[kRows];
    Vector sums[kRows][kVectors];
    for (size_t r = 0; r < kRows; ++r) {
      a[r] = p.a + std::min(first + r, p.rows - 1) * p.a_row_step;
      for (Vector& sum : sums[r]) sum = Set(0);
    }
    for (size_t k = 0; k < p.depth; ++k) {
      const float* b = p.b + k * p.b_stride + column;
      for (size_t r = 0; r < kRows; ++r) {
        for (size_t v = 0; v < kVectors; ++v) {
          sums[r][v] = hn::MulAdd(Set(a[r][k * p.a_depth_step]),
                                  Load(b + v * kLanes, count(v)), sums[r][v]);
        }
      }
    }
    for (size_t r = 0; r < kRows; ++r) {
      float* c = p.c + std::min(first + r, p.rows - 1) * p.c_stride + column;
      for (size_t v = 0; v < kVectors; ++v)
        Store(sums[r][v], c + v * kLanes, count(v));
    }
  }
}

HWY_NOINLINE void Multiply(const Product p) {
  size_t column = 0;
  for (; column + 2 * kLanes <= p.columns; column += 2 * kLanes)
    MultiplyColumns<4, 2>(p, column, kLanes);
  for (; column + kLanes <= p.columns; column += kLanes)
    MultiplyColumns<6, 1>(p, column, kLanes);
  if (column < p.columns) MultiplyColumns<6, 1>(p, column, p.columns - column);
}

// The products of one head. Pointers are to the head's first column.
class Head {
 public:
  explicit Head(const SentenceAttention& sentence)
      : s_(sentence),
        width_(s_.width / s_.heads),
        lanes_(hwy::RoundUpTo(s_.query_count, kLanes)),
        scale_(s_.scale) {
    thread_local std::vector<float> scratch;
    scratch.assign((width_ + 2 * s_.key_count) * lanes_, 0);
    transposed_ = scratch.data();
    weights_ = transposed_ + width_ * lanes_;
    score_gradient_ = weights_ + s_.key_count * lanes_;
  }

  size_t width() const { return width_; }

  void Forward(size_t column, float* y) {
    Weigh(column);
    SumOverKeys(weights_, s_.keys + s_.width + column, y + column);
  }

  void Backward(size_t column, const AttentionGradient& gradient) {
    const auto& [dy, query_gradient, key_gradient, bias_gradient] = gradient;
    Weigh(column);
    SumOverQueries(weights_, dy + column, key_gradient + s_.width + column);
    DotEach(s_.keys + s_.width + column, dy + column, score_gradient_);
    SoftmaxBackward();
    if (float* sums = bias_gradient; sums != nullptr) {
      ForEachBias(column, [&](size_t score, size_t bias) {
        sums[bias] += score_gradient_[score] / scale_;
      });
    }
    SumOverKeys(score_gradient_, s_.keys + column, query_gradient + column);
    SumOverQueries(score_gradient_, s_.queries + column, key_gradient + column);
  }

 private:
  // Calls `visit(place of a score, place of its bias)`.
  template <typename Visit>
  void ForEachBias(size_t column, Visit visit) const {
    const size_t last = 2 * s_.reach;
    const size_t row = column / width_ * (last + 1);
    for (size_t k = 0; k < s_.key_count; ++k) {
      for (size_t q = 0; q < s_.query_count; ++q)
        visit(k * lanes_ + q, row + std::clamp(s_.reach + k, q, q + last) - q);
    }
  }

  // [K, H] and [Q, H] give [K, Q].
  void DotEach(const float* by_key, const float* by_query, float* result) {
    for (size_t q = 0; q < s_.query_count; ++q) {
      for (size_t i = 0; i < width_; ++i)
        transposed_[i * lanes_ + q] = by_query[q * s_.width + i];
    }
    Multiply({s_.key_count, width_, lanes_, by_key, 2 * s_.width, 1,
              transposed_, lanes_, result, lanes_});
  }

  // [K, Q] and [K, H] give [Q, H].
  void SumOverKeys(const float* factors, const float* by_key,
                   float* result) const {
    Multiply({s_.query_count, s_.key_count, width_, factors, 1, lanes_, by_key,
              2 * s_.width, result, s_.width});
  }

  // [K, Q] and [Q, H] give [K, H].
  void SumOverQueries(const float* factors, const float* by_query,
                      float* result) const {
    Multiply({s_.key_count, s_.query_count, width_, factors, lanes_, 1,
              by_query, s_.width, result, 2 * s_.width});
  }

  void Weigh(size_t column) {
    DotEach(s_.keys + column, s_.queries + column, weights_);
    if (s_.bias != nullptr) {
      const float inverse = 1 / scale_;
      ForEachBias(column, [&](size_t score, size_t bias) {
        weights_[score] += s_.bias[bias] * inverse;
      });
    }
    const size_t keys = s_.key_count;
    const size_t stride = lanes_;
    for (size_t q = 0; q < stride; q += kLanes) {
      float* scores = weights_ + q;
      // Key k is hidden from the queries before it.
      const auto hidden = [&](size_t k) HWY_ATTR {
        return hn::FirstN(kTag,
                          s_.causal && k > q ? std::min(k - q, kLanes) : 0);
      };
      Vector most = Set(kNever);
      for (size_t k = 0; k < keys; ++k) {
        most = hn::IfThenElse(hidden(k), most,
                              hn::Max(most, Load(scores + k * stride)));
      }
      Vector total = Set(0);
      for (size_t k = 0; k < keys; ++k) {
        const Vector e = hn::IfThenZeroElse(
            hidden(k), Exp(hn::Mul(hn::Sub(Load(scores + k * stride), most),
                                   Set(scale_))));
        Store(e, scores + k * stride);
        total = hn::Add(total, e);
      }
      const Vector inverse = hn::Div(Set(1), total);
      for (size_t k = 0; k < keys; ++k)
        Store(hn::Mul(Load(scores + k * stride), inverse), scores + k * stride);
    }
  }

  // Turns the gradient of the weights into that of the scores.
  void SoftmaxBackward() {
    const size_t size = s_.key_count * lanes_;
    const size_t stride = lanes_;
    for (size_t q = 0; q < stride; q += kLanes) {
      const float* p = weights_ + q;
      float* d = score_gradient_ + q;
      Vector mean = Set(0);
      for (size_t at = 0; at < size; at += stride)
        mean = hn::MulAdd(Load(p + at), Load(d + at), mean);
      for (size_t at = 0; at < size; at += stride) {
        Store(hn::Mul(hn::Mul(Load(p + at), Set(scale_)),
                      hn::Sub(Load(d + at), mean)),
              d + at);
      }
    }
  }

  SentenceAttention s_;
  size_t width_;
  size_t lanes_;  // Q, rounded up to whole vectors.
  float scale_;
  float* transposed_;      // [H, Q]
  float* weights_;         // [K, Q]
  float* score_gradient_;  // [K, Q]
};

void AttendSentenceImpl(const SentenceAttention& sentence, float* y) {
  Head head(sentence);
  for (size_t column = 0; column < sentence.width; column += head.width())
    head.Forward(column, y);
}

void AttendSentenceBackwardImpl(const SentenceAttention& sentence,
                                const AttentionGradient& gradient) {
  Head head(sentence);
  for (size_t column = 0; column < sentence.width; column += head.width())
    head.Backward(column, gradient);
}

}  // namespace
}  // namespace tokendrop::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tokendrop::simd {

HWY_EXPORT(AttendSentenceImpl);
HWY_EXPORT(AttendSentenceBackwardImpl);

void AttendSentence(const SentenceAttention& sentence, float* y) {
  HWY_DYNAMIC_DISPATCH(AttendSentenceImpl)(sentence, y);
}

void AttendSentenceBackward(const SentenceAttention& sentence,
                            const AttentionGradient& gradient) {
  HWY_DYNAMIC_DISPATCH(AttendSentenceBackwardImpl)(sentence, gradient);
}

}  // namespace tokendrop::simd
#endif  // HWY_ONCE
