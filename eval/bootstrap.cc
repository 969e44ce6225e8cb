#include "eval/bootstrap.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/random.h"

namespace tokendrop {
namespace {

// BleuCounts as plain numbers, so that the sums vectorise. Floats are exact
// below 2^24, which is 16 million words in a test set. Zeros fill the last
// vector.
constexpr size_t kFields = 12;
constexpr size_t kPadding = kFields - 1 - 2 * kBleuOrder;
constexpr size_t kBlock = 64;  // Sentences whose counts stay in the cache.

void Flatten(const BleuCounts& counts, std::vector<float>& values) {
  values.push_back(static_cast<float>(counts.reference_length));
  for (size_t n = 0; n < kBleuOrder; ++n) {
    values.push_back(static_cast<float>(counts.totals[n]));
    values.push_back(static_cast<float>(counts.matches[n]));
  }
  values.resize(values.size() + kPadding);
}

// Adds each of a block's `rows`, which have the width of `sums`, as many
// `times` as it was drawn.
void AddDrawn(absl::Span<const uint8_t> times, const float* rows,
              absl::Span<float> sums) {
  // A third are not drawn, and a branch on that would often be guessed wrong.
  std::array<const float*, kBlock> drawn;
  std::array<float, kBlock> weights;
  size_t count = 0;
  for (size_t s = 0; s < times.size(); ++s) {
    drawn[count] = rows + s * sums.size();
    weights[count] = times[s];
    count += times[s] != 0 ? 1 : 0;
  }
  for (size_t first = 0; first < sums.size(); first += kFields) {
    std::array<float, kFields> sum{};
    for (size_t s = 0; s < count; ++s) {
      for (size_t i = 0; i < kFields; ++i)
        sum[i] += weights[s] * drawn[s][first + i];
    }
    for (size_t i = 0; i < kFields; ++i) sums[first + i] += sum[i];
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

// A line that goes wrong can cost more than an average line's score: it may be
// a long one, or its output may run on. So in a difference it counts for more.
constexpr double kCostOfAFailure = 2;

}  // namespace

Interval CentralInterval(std::vector<double> values) {
  if (!std::ranges::all_of(values, [](double x) { return std::isfinite(x); }))
    return {.low = NAN, .high = NAN};
  std::ranges::sort(values);
  const size_t tail = values.size() / 40;
  return {.low = values[tail], .high = values[values.size() - 1 - tail]};
}

Bootstrap::Bootstrap(size_t sentences, size_t distinct, uint64_t seed)
    : times_drawn_(kResamples, std::vector<uint8_t>(sentences)),
      stretch_(std::sqrt(static_cast<double>(sentences) /
                         static_cast<double>(distinct))) {
  Random random = Random::For({seed, sentences});
  for (std::vector<uint8_t>& times : times_drawn_) {
    for (size_t i = 0; i < sentences; ++i) ++times[random.Below(sentences)];
  }
  // Even quantiles of Beta(1, n), the share of one more line in a Bayesian
  // bootstrap. The resamples are in random order, so these need not be.
  for (int r = 0; r < kResamples; ++r) {
    unseen_.push_back(1 - std::pow((r + 0.5) / kResamples,
                                   1 / static_cast<double>(distinct)));
  }
}

Interval Bootstrap::ShareInterval(absl::Span<const double> shares) const {
  const double mean = std::accumulate(shares.begin(), shares.end(), 0.0) /
                      static_cast<double>(shares.size());
  std::vector<double> lows = Means(shares);
  std::vector<double> highs(kResamples);
  for (size_t r = 0; r < kResamples; ++r) {
    const double seen =
        std::clamp(std::lerp(mean, lows[r], stretch_), 0.0, 1.0);
    lows[r] = std::lerp(seen, 0.0, unseen_[r]);
    highs[r] = std::lerp(seen, 1.0, unseen_[r]);
  }
  return {CentralInterval(std::move(lows)).low,
          CentralInterval(std::move(highs)).high};
}

Difference Bootstrap::Compare(const Resampled& system,
                              const Resampled& baseline, double worst) const {
  const double difference = system.score - baseline.score;
  std::vector<double> seen;
  std::vector<double> lows;
  std::vector<double> highs;
  for (size_t r = 0; r < kResamples; ++r) {
    const double share = std::min(1.0, kCostOfAFailure * unseen_[r]);
    seen.push_back(
        std::lerp(difference, system.scores[r] - baseline.scores[r], stretch_));
    lows.push_back(seen[r] - share * (system.scores[r] - worst));
    highs.push_back(seen[r] + share * (baseline.scores[r] - worst));
  }
  return {.bleu = difference,
          .interval = {CentralInterval(std::move(lows)).low,
                       CentralInterval(std::move(highs)).high},
          .resampled = CentralInterval(std::move(seen))};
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
      AddDrawn({&times_drawn_[resample][first], block.size()}, rows.data(),
               {&sums[resample * width], width});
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
