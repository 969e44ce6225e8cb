#include "train/data/batches.h"

#include <algorithm>
#include <utility>

namespace tokendrop {
namespace {

// Keys of the random streams, beside the seed and the epoch or step.
enum Stream : uint8_t { kBatches, kTokenDrop, kDropout };

Random StreamFor(uint64_t seed, Stream stream, int64_t index) {
  return Random::For({seed, stream, static_cast<uint64_t>(index)});
}

}  // namespace

std::vector<std::vector<int>> Deal(const Corpus& corpus, int batch_tokens,
                                   Random random) {
  // At most attention is padded, so lengths need only be roughly alike; the
  // jitter gives each pair new neighbours every epoch.
  std::vector<std::pair<double, int>> order;
  order.reserve(corpus.size());
  for (int i = 0; i < corpus.size(); ++i) {
    const size_t length = corpus.source(i).size() + corpus.target(i).size();
    order.emplace_back(static_cast<double>(length) * (1 + random.Uniform() / 3),
                       i);
  }
  std::ranges::sort(order);

  const int64_t all_tokens = corpus.target_tokens();
  const auto count = static_cast<int>(std::min<int64_t>(
      corpus.size(), (all_tokens + batch_tokens - 1) / batch_tokens));
  std::vector<std::vector<int>> batches(count);
  int next = 0;
  int64_t tokens = 0;
  for (int b = 0; b < count; ++b) {
    const int64_t goal = all_tokens * (b + 1) / count;
    const int last = corpus.size() - (count - b);  // Leaves a pair for each.
    do {
      const int pair = order[next++].second;
      batches[b].push_back(pair);
      tokens += std::ssize(corpus.target(pair));
    } while (tokens < goal && next <= last);
  }
  random.Shuffle(batches);
  return batches;
}

TrainingBatch Gather(const Corpus& corpus, absl::Span<const int> pairs,
                     TokenId start_token) {
  TrainingBatch batch;
  for (const int pair : pairs)
    batch.Add(corpus.source(pair), corpus.target(pair), start_token);
  return batch;
}

Batches::Batches(Corpus corpus, BatchOptions options)
    : corpus_(std::move(corpus)), options_(std::move(options)) {
  DealEpoch(0);
}

TrainingBatch Batches::At(int64_t step) {
  const int64_t before = step - 1;
  if (before / per_epoch() != epoch_) DealEpoch(before / per_epoch());
  TrainingBatch batch =
      Gather(corpus_, dealt_[before % per_epoch()], options_.start_token);
  Random random = StreamFor(options_.seed, kTokenDrop, before);
  DropTokens(options_.drop, options_.vocabularies.source->special(),
             options_.vocabularies.target->special(), random, batch,
             options_.vocabularies.source->language_tags());
  batch.Prepend(options_.prompt);
  return batch;
}

uint64_t Batches::DropoutSeed(int64_t step) const {
  return StreamFor(options_.seed, kDropout, step).Next();
}

void Batches::DealEpoch(int64_t epoch) {
  epoch_ = epoch;
  dealt_ = Deal(corpus_, options_.batch_tokens,
                StreamFor(options_.seed, kBatches, epoch));
}

}  // namespace tokendrop
