// Training's vector code against plain loops, and its gradients against
// differences, without LibTorch.

#include "train/kernels/simd_training.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "absl/functional/function_ref.h"
#include "testing/support/portable_check.h"

namespace tokendrop {
namespace {

using portable::Check;
using portable::CheckNear;
using portable::Draw;
using Values = std::vector<float>;

constexpr size_t kRows = 7;
constexpr size_t kWidth = 38;
constexpr size_t kSize = kRows * kWidth;
constexpr simd::Block kAll{0, kRows, kWidth};

// a [rows, D] b [D, W]
Values Times(const Values& a, size_t rows, const Values& b) {
  const size_t depth = a.size() / rows;
  const size_t width = b.size() / depth;
  Values y(rows * width);
  for (size_t i = 0; i < y.size(); ++i) {
    for (size_t k = 0; k < depth; ++k)
      y[i] += a[i / width * depth + k] * b[k * width + i % width];
  }
  return y;
}

Values Transposed(const Values& x, size_t rows) {
  const size_t width = x.size() / rows;
  Values y(x.size());
  for (size_t i = 0; i < x.size(); ++i) y[i % width * rows + i / width] = x[i];
  return y;
}

// Compares `gradient` with the slope of `loss`, at every 13th value of `x`.
void CheckGradient(Values& x, const Values& gradient,
                   absl::FunctionRef<double()> loss, std::string_view what) {
  constexpr float kStep = 1.0F / 64;
  for (size_t i = 0; i < x.size(); i += 13) {
    const float kept = x[i];
    x[i] = kept + kStep;
    const double above = loss();
    x[i] = kept - kStep;
    const auto slope = static_cast<float>((above - loss()) / (2 * kStep));
    x[i] = kept;
    CheckNear({gradient[i]}, {slope}, 3e-3, what);
  }
}

double Weighted(const Values& y, const Values& dy) {
  return std::inner_product(y.begin(), y.end(), dy.begin(), 0.0);
}

void ProductsEqualPlainOnes() {
  constexpr size_t kDepth = 131;
  Random random(1);
  Values a = Draw(random, kRows * kDepth);
  std::ranges::replace_if(a, [](float x) { return x < 0.3; }, 0);
  const Values b = Draw(random, kDepth * kWidth);
  const Values x = Draw(random, kSize);
  const simd::SparseProduct sparse{a.data(), 0, kDepth, kWidth};
  const simd::Block block{0, kRows, kDepth};

  Values y(kSize, NAN);
  simd::DenseTimes(kAll, {a.data(), kDepth, 1, b.data(), kDepth}, y.data());
  CheckNear(y, Times(a, kRows, b), 1e-4, "DenseTimes");
  y.assign(kSize, NAN);
  simd::SparseTimes(block, sparse, b.data(), y.data());
  CheckNear(y, Times(a, kRows, b), 1e-4, "SparseTimes");
  y.assign(b.size(), 0);
  simd::AddSparseOuter(block, sparse, x.data(), y.data());
  CheckNear(y, Times(Transposed(a, kRows), kDepth, x), 1e-4, "AddSparseOuter");
  y.assign(a.size(), NAN);
  simd::TimesWhereSparse(block, sparse, x.data(), b.data(), y.data());
  Values where = Times(x, kRows, Transposed(b, kDepth));
  for (size_t i = 0; i < a.size(); ++i) where[i] = a[i] == 0 ? 0 : where[i];
  CheckNear(y, where, 1e-4, "TimesWhereSparse");
}

void DropoutHitsTheSameValuesBothWays() {
  Random random(2);
  const Values x = Draw(random, kSize);
  const Values bias = Draw(random, kWidth);
  const simd::Dropout dropout{.rate = 0.5, .key = 77};
  const Values ones(kSize, 1);
  Values mask(kSize);
  Values bias_gradient(kWidth);
  simd::FinishLinearBackward(kAll, {.dropout = dropout,
                                    .dy = ones.data(),
                                    .product = mask.data(),
                                    .bias = bias_gradient.data()});
  const size_t dropped = std::ranges::count(mask, 0);
  Check(dropped > kSize / 3 && dropped < kSize * 2 / 3, "about half is hit");
  Check(dropped + std::ranges::count(mask, 2) == kSize, "the rest is doubled");
  CheckNear(bias_gradient, Times(Values(kRows, 1), 1, mask), 0, "the bias");
  Values y = x;
  simd::FinishLinear(
      kAll, {.dropout = dropout, .bias = bias.data(), .residual = ones.data()},
      y.data());
  Values expected(kSize);
  for (size_t i = 0; i < kSize; ++i)
    expected[i] = (x[i] + bias[i % kWidth]) * mask[i] + 1;
  CheckNear(y, expected, 1e-6, "FinishLinear");
}

void LayerNormAndItsGradientAreRight() {
  Random random(3);
  Values x = Draw(random, kSize);
  Values weight = Draw(random, kWidth);
  const Values bias = Draw(random, kWidth);
  const Values dy = Draw(random, kSize);
  const simd::Normalization norm{.weight = weight.data(), .epsilon = 1e-6F};
  Values y(kSize);
  const auto loss = [&] {
    simd::LayerNorm(kAll, x.data(), norm, bias.data(), y.data());
    return Weighted(y, dy);
  };
  loss();
  Values row(x.end() - kWidth, x.end());
  const float mean = std::reduce(row.begin(), row.end()) / kWidth;
  for (float& value : row) value -= mean;
  const double spread = std::sqrt(Weighted(row, row) / kWidth);
  for (size_t i = 0; i < kWidth; ++i)
    row[i] = row[i] / spread * weight[i] + bias[i];
  CheckNear({&y[kSize - kWidth], kWidth}, row, 1e-4, "LayerNorm");

  Values dx(kSize);
  Values weight_gradient(kWidth);
  Values bias_gradient(kWidth);
  simd::LayerNormBackward(
      kAll, x.data(), norm,
      {dy.data(), dx.data(), weight_gradient.data(), bias_gradient.data()});
  CheckGradient(x, dx, loss, "LayerNorm's input");
  CheckGradient(weight, weight_gradient, loss, "LayerNorm's weight");
}

void TheLossAndItsGradientAreRight() {
  Random random(4);
  Values logits = Draw(random, kSize, 3);
  const Values bias = Draw(random, kWidth);
  const TokenId labels[kRows] = {0, 37, 13, 2, 2, 20, 32};
  const auto plain = [&] {
    double loss = 0;
    for (size_t r = 0; r < kRows; ++r) {
      double sum = 0;
      for (int i = 0; i < std::ssize(bias); ++i) {
        const double logit = logits[r * kWidth + i] + bias[i];
        sum += std::exp(logit);
        loss -= logit * (0.1 / kWidth + (i == labels[r] ? 0.9 : 0));
      }
      loss += std::log(sum);
    }
    return loss;
  };
  Values gradient = logits;
  Values bias_gradient(kWidth);
  const double loss = simd::SoftmaxLoss(
      kAll, {gradient.data(), bias.data(), labels, 0.1F, bias_gradient.data()});
  Check(std::abs(loss - plain()) < 1e-3, "SoftmaxLoss");
  CheckGradient(logits, gradient, plain, "the logits");
}

void AttentionAndItsGradientAreRight() {
  constexpr size_t kHead = kWidth / 2;
  Random random(5);
  Values queries = Draw(random, kSize);
  Values keys = Draw(random, 2 * kSize);
  const Values dy = Draw(random, kSize);
  const simd::SentenceAttention sentence{.query_count = kRows,
                                         .key_count = kRows,
                                         .width = kWidth,
                                         .heads = 2,
                                         .causal = true,
                                         .queries = queries.data(),
                                         .keys = keys.data(),
                                         .scale = 0.5};
  Values y(kSize);
  const auto loss = [&] {
    simd::AttendSentence(sentence, y.data());
    return Weighted(y, dy);
  };
  loss();
  Values expected(kSize);
  for (size_t i = 0; i < kSize; ++i) {
    const float* query = &queries[i - i % kHead];
    double total = 0;
    for (size_t k = 0; k <= i / kWidth; ++k) {
      const float* key = &keys[2 * k * kWidth + i % kWidth];
      const double weight = std::exp(
          std::inner_product(query, query + kHead, key - i % kHead, 0.0) / 2);
      expected[i] += weight * key[kWidth];
      total += weight;
    }
    expected[i] /= total;
  }
  CheckNear(y, expected, 1e-5, "AttendSentence");

  Values query_gradient(queries.size());
  Values key_gradient(keys.size());
  simd::AttendSentenceBackward(
      sentence, {dy.data(), query_gradient.data(), key_gradient.data()});
  CheckGradient(queries, query_gradient, loss, "the queries");
  CheckGradient(keys, key_gradient, loss, "the keys and values");
}

}  // namespace
}  // namespace tokendrop

int main() {
  return tokendrop::portable::RunOnEachTarget(
      {tokendrop::ProductsEqualPlainOnes,
       tokendrop::DropoutHitsTheSameValuesBothWays,
       tokendrop::LayerNormAndItsGradientAreRight,
       tokendrop::TheLossAndItsGradientAreRight,
       tokendrop::AttentionAndItsGradientAreRight});
}
