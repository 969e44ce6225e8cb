#include "eval/bootstrap.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/random.h"

namespace tokendrop {
namespace {

// BleuCounts as plain numbers, so that the sums vectorise. Floats are exact
// below 2^24, which is 16 million words in a test set.
constexpr size_t kFields = 1 + 2 * kBleuOrder;

void Flatten(const BleuCounts& counts, std::vector<float>& values) {
  values.push_back(static_cast<float>(counts.reference_length));
  for (size_t n = 0; n < kBleuOrder; ++n) {
    values.push_back(static_cast<float>(counts.totals[n]));
    values.push_back(static_cast<float>(counts.matches[n]));
  }
}

BleuCounts Unflatten(const float* values) {
  BleuCounts counts{.reference_length = static_cast<int64_t>(*values++)};
  for (size_t n = 0; n < kBleuOrder; ++n) {
    counts.totals[n] = static_cast<int64_t>(*values++);
    counts.matches[n] = static_cast<int64_t>(*values++);
  }
  return counts;
}

// The z that a standard normal's magnitude exceeds with probability `alpha`.
double NormalBound(double alpha) {
  double low = 0;
  double high = 40;
  for (int i = 0; i < 60; ++i) {
    const double z = (low + high) / 2;
    (std::erfc(z / std::numbers::sqrt2) > alpha ? low : high) = z;
  }
  return low;
}

}  // namespace

Interval CentralInterval(std::vector<double> values, double alpha) {
  std::ranges::sort(values);
  const auto count = static_cast<double>(values.size());
  const auto tail = static_cast<size_t>(std::floor(alpha / 2 * count));
  if (tail > 0) {
    return {.low = values[tail], .high = values[values.size() - 1 - tail]};
  }
  // The central 68% of a normal distribution span two standard deviations.
  const auto outside = static_cast<size_t>(0.16 * count);
  const double deviation =
      (values[values.size() - 1 - outside] - values[outside]) / 2;
  const double beyond =
      deviation * (NormalBound(alpha) - NormalBound(2 / count));
  return {.low = values.front() - beyond, .high = values.back() + beyond};
}

Bootstrap::Bootstrap(size_t sentences, uint64_t seed)
    : times_drawn_(kResamples, std::vector<uint8_t>(sentences)) {
  Random random = Random::For({seed, sentences});
  for (std::vector<uint8_t>& times : times_drawn_) {
    for (size_t i = 0; i < sentences; ++i) ++times[random.Below(sentences)];
  }
}

std::vector<double> Bootstrap::Means(absl::Span<const double> values) const {
  std::vector<double> means(kResamples);
  for (size_t s = 0; s < values.size(); ++s) {
    for (size_t r = 0; values[s] != 0 && r < kResamples; ++r)
      means[r] += times_drawn_[r][s] * values[s];
  }
  for (double& mean : means) mean /= static_cast<double>(values.size());
  return means;
}

std::vector<double> Bootstrap::MeanBleu(
    absl::Span<const SentenceCounts> sentences, const EvalOptions& options,
    size_t cell, const CallContext& call) const {
  // At rate 0 the variants are all the same.
  const size_t variants =
      options.Cells()[cell].rate == 0 ? 1 : options.variants;
  const size_t width = variants * kFields;
  constexpr size_t kBlock = 64;  // Sentences whose counts stay in the cache.
  std::vector<float> sums(kResamples * width);
  std::vector<float> rows;
  for (size_t first = 0; first < sentences.size() && call.Check().ok();
       first += kBlock) {
    const auto block = sentences.subspan(first, kBlock);
    rows.clear();
    for (const SentenceCounts& sentence : block) {
      const uint32_t* choices = &sentence.choices[cell * options.variants];
      for (size_t v = 0; v < variants; ++v) {
        Flatten(sentence.outputs[choices[v]].ToBleu(), rows);
      }
    }
    for (size_t resample = 0; resample < kResamples; ++resample) {
      float* sum = &sums[resample * width];
      for (size_t s = 0; s < block.size(); ++s) {
        const float times = times_drawn_[resample][first + s];
        if (times == 0) continue;
        const float* row = &rows[s * width];
        for (size_t i = 0; i < width; ++i) sum[i] += times * row[i];
      }
    }
  }
  std::vector<double> means(kResamples);
  for (size_t i = 0; i < kResamples * variants; ++i) {
    means[i / variants] += Bleu(Unflatten(&sums[i * kFields]), options.bleu) /
                           static_cast<double>(variants);
  }
  return means;
}

}  // namespace tokendrop
