#include "train/data/row_sampling.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/random.h"

namespace tokendrop {

// The rows with the least exponential waiting times are such a draw (Efraimidis
// and Spirakis 2006).
std::vector<int32_t> SampleRows(const Sequences& sentences,
                                const TokenRules& rules,
                                absl::Span<const float> weights,
                                DrawCount count,
                                absl::Span<const uint64_t> seeds,
                                uint64_t stream) {
  // A row of no weight, or of a NaN, is drawn only when no other is left.
  constexpr float kLeastWeight = 1e-30F;
  std::vector<int32_t> rows;
  for (int i = 0; i < sentences.size(); ++i) {
    Random random = Random::For({seeds[i], stream});
    std::vector<std::pair<double, int32_t>> waits;
    for (int32_t row = sentences.offsets[i] + rules.leading;
         row < sentences.offsets[i + 1]; ++row) {
      if (std::ranges::binary_search(rules.kept, sentences.ids[row])) continue;
      const float weight =
          weights.empty() ? 1 : std::fmax(weights[row], kLeastWeight);
      waits.emplace_back(-std::log1p(-random.Uniform()) / weight, row);
    }
    std::ranges::sort(waits);
    const auto replaceable = static_cast<int>(waits.size());
    waits.resize(std::min(replaceable, count(i, replaceable)));
    for (const auto& [wait, row] : waits) rows.push_back(row);
  }
  std::ranges::sort(rows);
  return rows;
}

Sequences UndroppedSources(const TrainingBatch& batch) {
  Sequences sources = batch.sources;
  for (size_t i = 0; i < batch.dropped_rows.size(); ++i)
    sources.ids[batch.dropped_rows[i]] = batch.dropped_ids[i];
  return sources;
}

void RedrawDrops(absl::Span<const float> importance, TrainingBatch& batch) {
  if (batch.dropped_rows.empty()) return;
  const TokenId replacement = batch.sources.ids[batch.dropped_rows[0]];
  batch.sources = UndroppedSources(batch);
  const auto first_drop = [&](int sentence) {
    return std::ranges::lower_bound(batch.dropped_rows,
                                    batch.sources.offsets[sentence]);
  };
  const auto lost = [&](int sentence, int) {
    return static_cast<int>(first_drop(sentence + 1) - first_drop(sentence));
  };
  batch.dropped_rows = SampleRows(batch.sources, batch.source_rules, importance,
                                  lost, batch.seeds, /*stream=*/0);
  batch.dropped_ids.clear();
  for (const int32_t row : batch.dropped_rows)
    batch.dropped_ids.push_back(
        std::exchange(batch.sources.ids[row], replacement));
}

}  // namespace tokendrop
