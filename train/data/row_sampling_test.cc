#include "train/data/row_sampling.h"

#include <gmock/gmock.h>

#include <limits>

#include "testing/support/random_batch.h"

namespace tokendrop {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;

TEST(SampleRowsTest, ARowIsDrawnInProportionToItsWeight) {
  Sequences sentence;
  sentence.Add({5, 5, 5, 5, 5, 0});
  const std::vector<float> weights = {
      9, 1, 3, 0, std::numeric_limits<float>::quiet_NaN(), 9};
  constexpr int kDraws = 4000;
  std::vector<double> shares(6);
  for (uint64_t seed = 0; seed < kDraws; ++seed) {
    const auto rows = SampleRows(
        sentence, {.leading = 1, .kept = {0}}, weights,
        [](int, int) { return 1; }, {seed}, 0);
    shares[rows.at(0)] += 1.0 / kDraws;
  }
  EXPECT_THAT(shares, ElementsAre(0, DoubleNear(0.25, 0.02),
                                  DoubleNear(0.75, 0.02), 0, 0, 0));
}

TEST(RedrawDropsTest, EachSourceLosesAsManyTokensButTheImportantOnes) {
  const TrainingBatch uniform =
      RandomBatch(TinyConfig(NormPlacement::kPre, true), 50, 12, 1);
  std::vector<float> importance;
  for (const int32_t position : uniform.sources.Positions())
    importance.push_back(position == 0 ? 1 : 0);
  TrainingBatch batch = uniform;
  RedrawDrops(importance, batch);
  EXPECT_NE(batch.sources.ids, uniform.sources.ids);
  EXPECT_EQ(UndroppedSources(batch).ids, uniform.clean_sources.ids);
  for (int i = 0; i < batch.sources.size(); ++i) {
    const auto lost =
        std::ranges::count(uniform.sources[i], kTinySpecial.unknown);
    EXPECT_EQ(std::ranges::count(batch.sources[i], kTinySpecial.unknown), lost);
    EXPECT_EQ(batch.sources[i][0] == kTinySpecial.unknown, lost > 0);
  }
}

}  // namespace
}  // namespace tokendrop
