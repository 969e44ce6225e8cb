#include "train/data/training_batch.h"

#include <algorithm>

namespace tokendrop {
namespace {

Sequences WithPrefix(const std::vector<TokenId>& prefix,
                     const Sequences& sequences) {
  Sequences longer;
  for (int i = 0; i < sequences.size(); ++i) {
    longer.ids.insert(longer.ids.end(), prefix.begin(), prefix.end());
    longer.Add(sequences[i]);
  }
  return longer;
}

// Puts `first` after each sequence's start token.
Sequences WithFirst(TokenId first, const Sequences& inputs) {
  Sequences longer;
  for (int i = 0; i < inputs.size(); ++i) {
    longer.ids.insert(longer.ids.end(), {inputs[i][0], first});
    longer.Add(inputs[i].subspan(1));
  }
  return longer;
}

}  // namespace

void TrainingBatch::Add(absl::Span<const TokenId> source,
                        absl::Span<const TokenId> target, TokenId start) {
  sources.Add(source);
  inputs.ids.push_back(start);
  inputs.Add(target.first(target.size() - 1));
  labels.insert(labels.end(), target.begin(), target.end());
}

void TrainingBatch::Prepend(const PromptIds& prompt) {
  const auto& [prefix, first] = prompt;
  for (int32_t& row : dropped_rows) {
    const auto prefixes = std::ranges::upper_bound(sources.offsets, row) -
                          sources.offsets.begin();
    row += static_cast<int32_t>(prefixes * std::ssize(prefix));
  }
  sources = WithPrefix(prefix, sources);
  clean_sources = WithPrefix(prefix, clean_sources);
  source_rules.leading = static_cast<int>(prefix.size());
  if (first < 0) return;
  labels = WithPrefix({first}, {labels, inputs.offsets}).ids;
  inputs = WithFirst(first, inputs);
  clean_inputs = WithFirst(first, clean_inputs);
  target_rules.leading = 1;
}

int TrainingBatch::Longest() const {
  size_t longest = 0;
  for (const Sequences* side : {&sources, &clean_sources, &inputs}) {
    for (int i = 0; i < side->size(); ++i)
      longest = std::max(longest, (*side)[i].size());
  }
  return static_cast<int>(longest);
}

TrainingBatch TrainingBatch::Part(int index, int count) const {
  // The boundary between pairs that is nearest to an even split.
  const auto first_pair = [&](int part) {
    const int64_t goal = std::ssize(labels) * part / count;
    auto found = std::ranges::lower_bound(inputs.offsets, goal);
    if (*found > goal && goal - found[-1] < *found - goal) --found;
    return found - inputs.offsets.begin();
  };
  const int64_t first = first_pair(index);
  const int64_t end = first_pair(index + 1);
  TrainingBatch part{.source_rules = source_rules,
                     .target_rules = target_rules,
                     .shortlist = shortlist};
  for (int64_t pair = first; pair < end; ++pair) {
    part.sources.Add(sources[pair]);
    part.inputs.Add(inputs[pair]);
    if (clean_sources.size() > 0) part.clean_sources.Add(clean_sources[pair]);
    if (clean_inputs.size() > 0) part.clean_inputs.Add(clean_inputs[pair]);
    if (!seeds.empty()) part.seeds.push_back(seeds[pair]);
  }
  part.labels.assign(labels.begin() + inputs.offsets[first],
                     labels.begin() + inputs.offsets[end]);
  for (size_t i = 0; i < dropped_rows.size(); ++i) {
    const int32_t row = dropped_rows[i] - sources.offsets[first];
    if (row < 0 || row >= std::ssize(part.sources.ids)) continue;
    part.dropped_rows.push_back(row);
    part.dropped_ids.push_back(dropped_ids[i]);
  }
  return part;
}

}  // namespace tokendrop
