#include "train/corpus.h"

#include <algorithm>
#include <utility>

namespace tokendrop {

Corpus::Corpus(const ParallelText& text, const Vocabularies& vocabularies,
               int max_length) {
  for (size_t i = 0; i < text.sources.size(); ++i) {
    std::vector<TokenId> source = vocabularies.source->Encode(text.sources[i]);
    std::vector<TokenId> target = vocabularies.target->Encode(text.targets[i]);
    if (source.empty() || target.empty()) {
      ++skipped_blank_;
      continue;
    }
    source.push_back(vocabularies.source->special().end);
    target.push_back(vocabularies.target->special().end);
    if (std::max(std::ssize(source), std::ssize(target)) > max_length) {
      ++skipped_long_;
      continue;
    }
    longest_source_ =
        std::max(longest_source_, static_cast<int>(source.size()));
    sources_.Add(source);
    targets_.Add(target);
  }
}

int Corpus::BatchCount(int batch_tokens) const {
  return static_cast<int>(std::min<int64_t>(
      size(), (target_tokens() + batch_tokens - 1) / batch_tokens));
}

std::vector<std::vector<int>> Corpus::Deal(int batch_tokens,
                                           Random random) const {
  // Only attention is padded, so lengths need only be roughly alike; the jitter
  // gives each pair new neighbours every epoch.
  std::vector<std::pair<double, int>> order;
  for (int i = 0; i < size(); ++i) {
    const size_t length = sources_[i].size() + targets_[i].size();
    order.emplace_back(static_cast<double>(length) * (1 + random.Uniform() / 3),
                       i);
  }
  std::ranges::sort(order);

  const int count = BatchCount(batch_tokens);
  std::vector<std::vector<int>> batches(count);
  int next = 0;
  int64_t tokens = 0;
  for (int b = 0; b < count; ++b) {
    const int64_t goal = target_tokens() * (b + 1) / count;
    const int last = size() - (count - b);  // Leaves a pair for each batch.
    do {
      const int pair = order[next++].second;
      batches[b].push_back(pair);
      tokens += std::ssize(targets_[pair]);
    } while (tokens < goal && next <= last);
  }
  random.Shuffle(batches);
  return batches;
}

TrainingBatch Corpus::Gather(absl::Span<const int> pairs) const {
  TrainingBatch batch;
  for (const int pair : pairs) batch.Add(sources_[pair], targets_[pair]);
  return batch;
}

}  // namespace tokendrop
