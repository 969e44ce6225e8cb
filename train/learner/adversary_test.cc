#include "train/learner/adversary.h"

#include <gmock/gmock.h>

#include <cmath>

#include "testing/support/random_batch.h"
#include "train/learner/learner.h"

namespace tokendrop {
namespace {

using ::testing::ElementsAre;

at::Tensor Matrix(int64_t rows, std::vector<float> values) {
  const int64_t width = std::ssize(values) / rows;
  return ToDevice(HostTensor{{rows, width}, std::move(values)}, at::kCPU);
}

TEST(AdversaryWordsTest, CandidatesAreTheLikeliestThatAreNotBanned) {
  const at::Tensor words =
      LikelyWords(Matrix(1, {0.4F, 0.1F, 0.2F, 0.3F}), {0, 0});
  EXPECT_THAT(ToHost(words.to(at::kFloat)).values, ElementsAre(3, 2, 1));
}

TEST(AdversaryWordsTest, DirectionCountsAndDistanceDoesNot) {
  const at::Tensor embeddings = Matrix(3, {1, 1, 2, 1, 9, 9});
  const at::Tensor candidates = Matrix(2, {0, 1, 2, 0, 1, 2}).to(at::kLong);
  // The second gradient points away from both others; the original still goes.
  EXPECT_THAT(
      MostHarmful(embeddings, {0, 0}, candidates, Matrix(2, {1, 0, -1, 0})),
      ElementsAre(1, 2));
}

class AdversaryTest : public ::testing::Test {
 protected:
  static ModelConfig Config() {
    ModelConfig config = TinyConfig(NormPlacement::kPre, /*joint=*/true);
    config.source_vocabulary_size = config.target_vocabulary_size = 60;
    return config;
  }

  double Loss(const Sequences& sources, const Sequences& inputs) {
    const at::Tensor decoded =
        model_->Decode(sources, model_->Encode(sources), inputs);
    return model_->CrossEntropy(model_->output(), decoded, batch_.labels, 0)
        .item<double>();
  }

  ModelConfig config_ = Config();
  Tensors weights_ = ToDevice(
      RandomTensors(TrainedTensorTable(config_, {}, true), 1), at::kCPU);
  TrainingBatch batch_ = RandomBatch(config_, 200, 12, 1);
  std::unique_ptr<Network> model_ =
      Network::CreateFixed(config_, weights_, 12, {.fused = true});
};

TEST_F(AdversaryTest, ItsWordsRaiseTheLossMoreThanRandomCandidates) {
  Random random(1);
  for (const PairSide side : {PairSide::kSource, PairSide::kTarget}) {
    const bool source = side == PairSide::kSource;
    const Sequences& clean =
        source ? batch_.clean_sources : batch_.clean_inputs;
    const at::Tensor gradient =
        model_
            ->Examine(batch_.clean_sources, batch_.clean_inputs, batch_.labels,
                      side, {})
            .gradient;
    Sequences harmful = clean;
    Sequences arbitrary = clean;
    for (int i = 0; i < clean.size(); ++i) {
      if (clean[i].size() < 3) continue;
      const int32_t row = clean.offsets[i] + 1;
      std::vector<TokenId> words(10);
      for (TokenId& word : words)
        word = 4 + static_cast<TokenId>(random.Below(56));
      arbitrary.ids[row] = words[0];
      harmful.ids[row] =
          MostHarmful(model_->Embeddings(side).weight, {clean.ids[row]},
                      IndexTensor(words, at::kCPU).unsqueeze(0),
                      gradient.narrow(0, row, 1))[0];
    }
    const auto rise = [&](const Sequences& changed) {
      return Loss(source ? changed : batch_.clean_sources,
                  source ? batch_.clean_inputs : changed) -
             Loss(batch_.clean_sources, batch_.clean_inputs);
    };
    EXPECT_GT(rise(harmful), 2 * std::abs(rise(arbitrary))) << source;
  }
}

TEST_F(AdversaryTest, ItReplacesItsShareAndSparesPromptsAndEnds) {
  batch_.Prepend({.prefix = {7, 8}, .first = 9});
  const Attack attack = AttackPairs(config_, weights_, batch_, {}, {});
  const auto check = [](const Sequences& clean, const Sequences& attacked,
                        size_t trailing, double share) {
    ASSERT_EQ(attacked.offsets, clean.offsets);
    for (int i = 0; i < clean.size(); ++i) {
      const size_t end = clean[i].size() - trailing;
      int changed = 0;
      for (size_t place = 0; place < clean[i].size(); ++place) {
        if (attacked[i][place] == clean[i][place]) continue;
        ++changed;
        EXPECT_TRUE(place >= 2 && place < end && attacked[i][place] >= 4);
      }
      EXPECT_EQ(changed, std::ceil(share * static_cast<double>(end - 2)));
    }
  };
  check(batch_.clean_sources, attack.sources, 1, 0.25);
  check(batch_.clean_inputs, attack.inputs, 0, 0.5);
}

TEST_F(AdversaryTest, AttentionToMarkedRowsIsAShareOfTheWhole) {
  const Sequences& sources = batch_.clean_sources;
  const auto attention = [&](const at::Tensor& marks) {
    return model_
        ->Examine(sources, batch_.clean_inputs, batch_.labels,
                  PairSide::kTarget, marks)
        .attention;
  };
  const at::Tensor ends = IndexTensor(sources.ids, at::kCPU).eq(0);
  const at::Tensor to_ends = attention(ends);
  EXPECT_TRUE(to_ends.add(attention(ends.logical_not()))
                  .allclose(to_ends.new_ones({1}), 1e-4));
  EXPECT_GT(to_ends.min().item<float>(), 0);
  EXPECT_LT(to_ends.mean().item<float>(), 0.5);
}

}  // namespace
}  // namespace tokendrop
