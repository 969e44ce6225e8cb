#include "train/token_drop.h"

#include <algorithm>

namespace tokendrop {
namespace {

TokenId Replacement(DropMethod method, const SpecialIds& special) {
  if (method == DropMethod::kZeroOut) return kZeroVector;
  return method == DropMethod::kDropTag ? special.dropped : special.unknown;
}

}  // namespace

void TrainingBatch::Add(absl::Span<const TokenId> source,
                        absl::Span<const TokenId> target) {
  sources.Add(source);
  inputs.ids.push_back(kZeroVector);
  inputs.Add(target.first(target.size() - 1));
  labels.insert(labels.end(), target.begin(), target.end());
}

void DropTokens(const DropOptions& options, const SpecialIds& source,
                const SpecialIds& target, Random& random, TrainingBatch& batch,
                absl::Span<const TokenId> language_tags) {
  if (options.method == DropMethod::kNone) return;
  for (int32_t row = 0; row < std::ssize(batch.sources.ids); ++row) {
    TokenId& id = batch.sources.ids[row];
    if (id == source.end || std::ranges::binary_search(language_tags, id) ||
        random.Uniform() >= options.source_rate)
      continue;
    batch.dropped_rows.push_back(row);
    batch.dropped_ids.push_back(id);
    id = Replacement(options.method, source);
  }
  for (TokenId& id : batch.inputs.ids) {
    if (id != kZeroVector && random.Uniform() < options.target_rate) {
      id = Replacement(options.method, target);
    }
  }
}

}  // namespace tokendrop
