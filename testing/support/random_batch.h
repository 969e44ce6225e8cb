#ifndef TOKENDROP_TESTING_SUPPORT_RANDOM_BATCH_H_
#define TOKENDROP_TESTING_SUPPORT_RANDOM_BATCH_H_

#include <vector>

#include "testing/support/tiny_model.h"
#include "train/data/token_drop.h"

namespace tokendrop {

// Sentences of 1 to `longest` tokens, some of them dropped.
inline TrainingBatch RandomBatch(const ModelConfig& config, int pairs,
                                 size_t longest, uint64_t seed) {
  Random random(seed);
  const auto sentence = [&](int vocabulary_size) {
    std::vector<TokenId> ids(random.Below(longest));
    for (TokenId& id : ids)
      id = 4 + static_cast<TokenId>(random.Below(vocabulary_size - 4));
    ids.push_back(kTinySpecial.end);
    return ids;
  };
  const TokenRules rules{.kept = {kTinySpecial.end}, .banned = {0, 1, 2, 3}};
  TrainingBatch batch{.source_rules = rules, .target_rules = rules};
  for (int i = 0; i < pairs; ++i) {
    const std::vector<TokenId> source = sentence(config.source_vocabulary_size);
    batch.Add(source, sentence(config.target_vocabulary_size));
    batch.seeds.push_back(seed + i);
  }
  batch.clean_sources = batch.sources;
  batch.clean_inputs = batch.inputs;
  DropTokens({}, kTinySpecial, kTinySpecial, random, batch);
  return batch;
}

}  // namespace tokendrop

#endif  // TOKENDROP_TESTING_SUPPORT_RANDOM_BATCH_H_
