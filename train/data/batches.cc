#include "train/data/batches.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "model/checkpoint/vocabulary_files.h"

namespace tokendrop {
namespace {

// Keys of the random streams, beside the seed and the epoch or step.
enum Stream : uint8_t {
  kBatches,
  kTokenDrop,
  kDropout,
  kTextNoise,
  kPairSeed,
  kReversal,
  kSplits
};

Random StreamFor(uint64_t seed, Stream stream, int64_t index) {
  return Random::For({seed, stream, static_cast<uint64_t>(index)});
}

// Comparing predictions over these, and over a batch's own pieces, spares most
// of the output layer.
std::vector<TokenId> CommonTargets(const Corpus& corpus, int vocabulary_size) {
  constexpr int kCount = 3000;
  std::vector<int64_t> uses(vocabulary_size);
  for (int pair = 0; pair < corpus.size(); ++pair) {
    for (const TokenId id : corpus.target(pair)) ++uses[id];
  }
  std::vector<TokenId> ids(vocabulary_size);
  std::iota(ids.begin(), ids.end(), 0);
  std::erase_if(ids, [&](TokenId id) { return uses[id] == 0; });
  std::ranges::stable_sort(ids, std::greater(),
                           [&](TokenId id) { return uses[id]; });
  ids.resize(std::min<size_t>(ids.size(), kCount));
  return ids;
}

// With one vocabulary, a model's usual mistake is to copy a misspelt word.
std::vector<TokenId> Shortlist(std::vector<TokenId> ids,
                               const TrainingBatch& batch,
                               const Vocabularies& vocabularies) {
  ids.insert(ids.end(), batch.labels.begin(), batch.labels.end());
  const VocabularyLayout layout = LayoutOf(vocabularies);
  if (layout == VocabularyLayout::kJoint ||
      layout == VocabularyLayout::kOneTable)
    ids.insert(ids.end(), batch.sources.ids.begin(), batch.sources.ids.end());
  std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
  return ids;
}

TokenRules RulesOf(const Tokenizer& vocabulary) {
  const absl::Span<const TokenId> tags = vocabulary.language_tags();
  TokenRules rules{.kept = {tags.begin(), tags.end()}};
  rules.kept.push_back(vocabulary.special().end);
  std::ranges::sort(rules.kept);
  rules.banned = rules.kept;
  for (const TokenId id : vocabulary.special().Banned()) {
    if (id >= 0) rules.banned.push_back(id);
  }
  return rules;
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

Batches::Batches(Corpus corpus, BatchOptions options)
    : corpus_(std::move(corpus)),
      options_(std::move(options)),
      noise_(options_.noise, options_.vocabularies, options_.source_language),
      source_splitter_(*options_.vocabularies.source,
                       options_.variety.split_rate),
      target_splitter_(*options_.vocabularies.target,
                       options_.variety.split_rate) {
  if (options_.for_teacher)
    common_targets_ =
        CommonTargets(corpus_, options_.vocabularies.target->size());
  DealEpoch(0);
}

TrainingBatch Batches::At(int64_t step) {
  const int64_t before = step - 1;
  if (before / per_epoch() != epoch_) DealEpoch(before / per_epoch());
  TrainingBatch batch{.source_rules = RulesOf(*options_.vocabularies.source),
                      .target_rules = RulesOf(*options_.vocabularies.target)};
  for (const int pair : dealt_[before % per_epoch()])
    AddPair(pair, step, batch);
  batch.clean_inputs = batch.inputs;
  if (options_.for_teacher)
    batch.shortlist = Shortlist(common_targets_, batch, options_.vocabularies);
  Random random = StreamFor(options_.seed, kTokenDrop, before);
  DropTokens(options_.drop, options_.vocabularies.source->special(),
             options_.vocabularies.target->special(), random, batch,
             options_.vocabularies.source->language_tags());
  batch.Prepend(options_.prompt);
  return batch;
}

void Batches::AddPair(int pair, int64_t step, TrainingBatch& batch) const {
  const auto random_for = [&](Stream stream) {
    return Random::For({options_.seed, stream, static_cast<uint64_t>(step),
                        static_cast<uint64_t>(pair)});
  };
  absl::Span<const TokenId> clean = corpus_.source(pair);
  absl::Span<const TokenId> target = corpus_.target(pair);
  if (step <= options_.variety.reversed_steps &&
      random_for(kReversal).Uniform() < 0.5)
    std::swap(clean, target);
  Random random = random_for(kTextNoise);
  std::vector<TokenId> source =
      options_.noise.levels.empty()
          ? std::vector(clean.begin(), clean.end())
          : noise_.Apply(clean, options_.max_length, random);
  random = random_for(kSplits);
  source = source_splitter_.Apply(source, options_.max_length, random);
  batch.Add(source, target_splitter_.Apply(target, options_.max_length, random),
            options_.start_token);
  batch.clean_sources.Add(clean);
  batch.seeds.push_back(random_for(kPairSeed).Next());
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
