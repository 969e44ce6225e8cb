#include "train/data/token_drop.h"

#include <algorithm>

namespace tokendrop {
namespace {

TokenId Replacement(DropMethod method, const SpecialIds& special) {
  if (method == DropMethod::kZeroOut) return kZeroVector;
  return method == DropMethod::kDropTag ? special.dropped : special.unknown;
}

}  // namespace

void DropTokens(const DropOptions& options, const SpecialIds& source,
                const SpecialIds& target, Random& random, TrainingBatch& batch,
                absl::Span<const TokenId> language_tags) {
  if (options.method == DropMethod::kNone) return;
  Sequences& sources = batch.sources;
  for (int pair = 0; pair < sources.size(); ++pair) {
    if (options.share < 1 && random.Uniform() >= options.share) continue;
    for (int32_t row = sources.offsets[pair]; row < sources.offsets[pair + 1];
         ++row) {
      TokenId& id = sources.ids[row];
      if (id == source.end || std::ranges::binary_search(language_tags, id) ||
          random.Uniform() >= options.source_rate)
        continue;
      batch.dropped_rows.push_back(row);
      batch.dropped_ids.push_back(id);
      id = Replacement(options.method, source);
    }
  }
  Sequences& inputs = batch.inputs;
  for (int pair = 0; pair < inputs.size(); ++pair) {
    for (int32_t row = inputs.offsets[pair] + 1; row < inputs.offsets[pair + 1];
         ++row) {
      if (random.Uniform() < options.target_rate)
        inputs.ids[row] = Replacement(options.method, target);
    }
  }
}

}  // namespace tokendrop
