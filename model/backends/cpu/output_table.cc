#include "model/backends/cpu/output_table.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace tokendrop {

OutputTable::OutputTable(FirstPass first_pass, size_t in,
                         std::vector<float> bias, Reader read)
    : out_(bias.size()), bias_(std::move(bias)), scales_(out_, 1) {
  bias_.resize(simd::RoundUp(out_, simd::Sketch::kPanel), kNever);
  rows_ = {.in = in, .scales = scales_.data(), .bias = bias_.data()};

  // Each weight is read once, so the first rows stand for all. Vocabularies
  // start with their commonest pieces.
  constexpr size_t kRowsAtOnce = 4096;
  Pages buffer;
  auto* const values = buffer.Hold<float>(kRowsAtOnce * in);
  size_t output = 0;
  const auto next_row = [&] {
    if (output % kRowsAtOnce == 0) {
      const absl::Span<float> rows(values,
                                   std::min(kRowsAtOnce, out_ - output) * in);
      read(output, rows);
      if (output == 0) MeasureChannels(rows);
    }
    return values + output++ % kRowsAtOnce * in;
  };
  if (first_pass == FirstPass::kSketch) {
    MakeSketch(next_row);
  } else {
    MakeScreen(next_row);
  }
}

template <typename T>
T* OutputTable::Take(size_t count) {
  return memory_.emplace_back().Hold<T>(count);
}

void OutputTable::MeasureChannels(absl::Span<const float> rows) {
  const auto share = static_cast<float>(in()) / static_cast<float>(rows.size());
  means_.resize(in());
  spreads_.resize(in());
  for (size_t first = 0; first < rows.size(); first += in()) {
    for (size_t k = 0; k < in(); ++k) means_[k] += rows[first + k] * share;
  }
  for (size_t first = 0; first < rows.size(); first += in()) {
    for (size_t k = 0; k < in(); ++k) {
      const float apart = rows[first + k] - means_[k];
      spreads_[k] += apart * apart * share;
    }
  }
  // A channel that is idle in these rows may not be so in the others.
  std::vector<float> sorted = spreads_;
  std::ranges::sort(sorted);
  const float least = std::max(sorted[in() / 2] / 1024, 1e-20F);
  for (float& spread : spreads_) spread = std::sqrt(std::max(spread, least));
}

void OutputTable::BalanceWeights(float* row) const {
  for (size_t k = 0; k < in(); ++k) row[k] = (row[k] - means_[k]) / spreads_[k];
  simd::Rotate(row, in(), row);
}

void OutputTable::MakeSketch(absl::FunctionRef<float*()> next_row) {
  const simd::Sketch sketch{
      .in = in(),
      .signs = Take<uint8_t>(padded() * simd::Sketch::Bytes(in())),
      .scales = Take<float>(padded()),
      .bias = bias_.data()};
  auto* levels = Take<int8_t>(out_ * in());
  double errors = 0;
  for (size_t output = 0; output < out_; ++output) {
    float* row = next_row();
    BalanceWeights(row);
    errors += simd::SketchOutput(row, output, sketch);
    scales_[output] = simd::RoundToLevels(row, in(), levels + output * in());
  }
  first_pass_ = sketch;
  sketch_variance_ = static_cast<float>(errors / static_cast<double>(out_));
  rows_.weights = levels;
}

void OutputTable::MakeScreen(absl::FunctionRef<float*()> next_row) {
  const simd::PackedLayer screen{.in = in(),
                                 .out = padded(),
                                 .bias = bias_.data(),
                                 .levels = Take<int8_t>(padded() * in()),
                                 .scales = Take<float>(padded()),
                                 .level_sums = Take<int32_t>(padded())};
  first_pass_ = screen;
  const size_t count = out_ * in();
  Pages whole;
  auto* weights = whole.Hold<float>(count);
  for (size_t output = 0; output < out_; ++output) {
    float* row = next_row();
    std::copy_n(row, in(), weights + output * in());
    BalanceWeights(row);
    simd::PackOutput(row, output, screen);
  }
  if (simd::FitHalves({weights, count})) {
    auto* halves = Take<uint16_t>(count);
    simd::RoundToHalves(weights, count, halves);
    rows_.weights = halves;
  } else {
    memory_.push_back(std::move(whole));
    rows_.weights = weights;
  }
}

void OutputTable::Balance(const float* x, float* balanced) const {
  for (size_t k = 0; k < in(); ++k) balanced[k] = x[k] * spreads_[k];
  simd::Rotate(balanced, in(), balanced);
}

float OutputTable::Shift(const float* x) const {
  return std::inner_product(means_.begin(), means_.end(), x, 0.0F);
}

void OutputTable::Unpack(size_t output, float* weights) const {
  simd::ReadOutput(rows_, output, weights);
  if (sketch() == nullptr) return;
  simd::Rotate(weights, in(), weights);
  for (size_t k = 0; k < in(); ++k)
    weights[k] = weights[k] * spreads_[k] + means_[k];
}

}  // namespace tokendrop
