#include "train/data/token_drop.h"

#include "testing/support/expect.h"
#include "testing/support/tiny_model.h"

namespace tokendrop {
namespace {

using Ids = std::vector<TokenId>;

TEST(TokenDropTest, EachMethodHasItsReplacementAndSparesStartEndAndLabels) {
  for (const auto& [method, x] : {std::pair(DropMethod::kUnkTag, 1),
                                  {DropMethod::kDropTag, 3},
                                  {DropMethod::kZeroOut, kZeroVector}}) {
    TrainingBatch batch;
    batch.Add({4, 5, 0}, {6, 4, 0});
    Random random(1);
    DropTokens({method, 1, 1}, kTinySpecial, kTinySpecial, random, batch);
    EXPECT_EQ(batch.sources.ids, (Ids{x, x, 0}));
    EXPECT_EQ(batch.inputs.ids, (Ids{kZeroVector, x, x}));
    EXPECT_EQ(batch.labels, (Ids{6, 4, 0}));
    EXPECT_EQ(batch.dropped_rows, (Ids{0, 1}));
    EXPECT_EQ(batch.dropped_ids, (Ids{4, 5}));
  }
}

TEST(TokenDropTest, ALanguageTagIsNeverDropped) {
  TrainingBatch batch;
  batch.Add({6, 4, 0}, {5, 0});
  Random random(1);
  DropTokens({.source_rate = 1}, kTinySpecial, kTinySpecial, random, batch,
             {5, 6});
  EXPECT_EQ(batch.sources.ids, (Ids{6, 1, 0}));
}

TEST(TokenDropTest, AStartTokenWithAnIdIsNeverDropped) {
  TrainingBatch batch;
  batch.Add({4, 0}, {5, 0}, /*start=*/2);
  Random random(1);
  DropTokens({.target_rate = 1}, kTinySpecial, kTinySpecial, random, batch);
  EXPECT_EQ(batch.inputs.ids, (Ids{2, 1}));
}

TEST(TokenDropTest, PartsKeepWholePairsAndTheirDroppedRows) {
  TrainingBatch batch;
  batch.Add({4, 0}, {5, 0});
  batch.Add({5, 6, 0}, {4, 4, 4, 4, 4, 0});
  batch.dropped_rows = {0, 3};
  batch.dropped_ids = {7, 8};
  EXPECT_EQ(batch.Part(0, 2).labels, (Ids{5, 0}));
  const TrainingBatch second = batch.Part(1, 2);
  EXPECT_EQ(second.sources.ids, (Ids{5, 6, 0}));
  EXPECT_EQ(second.dropped_rows, (Ids{1}));
  EXPECT_EQ(second.dropped_ids, (Ids{8}));
}

TEST(TokenDropTest, EachSideHasItsOwnRate) {
  TrainingBatch batch;
  for (int i = 0; i < 20000; ++i) batch.Add({4, 0}, {5, 0});
  Random random(1);
  DropTokens({.method = DropMethod::kNone}, kTinySpecial, kTinySpecial, random,
             batch);
  EXPECT_TRUE(batch.dropped_rows.empty());
  DropTokens({.source_rate = 0.15, .target_rate = 0.3}, kTinySpecial,
             kTinySpecial, random, batch);
  EXPECT_NEAR(std::ranges::count(batch.sources.ids, 1), 3000, 200);
  EXPECT_NEAR(std::ranges::count(batch.inputs.ids, 1), 6000, 250);
}

TEST(TokenDropTest, APrefixMovesTheDroppedRowsAlong) {
  TrainingBatch batch;
  batch.Add({1, 5, 0}, {0});
  batch.Add({1, 1, 0}, {0});
  batch.dropped_rows = {0, 3, 4};
  batch.Prepend({.prefix = {8, 9}});
  EXPECT_EQ(batch.sources.ids, (std::vector{8, 9, 1, 5, 0, 8, 9, 1, 1, 0}));
  EXPECT_EQ(batch.sources.offsets, (std::vector{0, 5, 10}));
  EXPECT_EQ(batch.dropped_rows, (std::vector{2, 7, 8}));
}

TEST(TokenDropTest, AForcedPieceFollowsTheStartOfEachTarget) {
  TrainingBatch batch;
  batch.Add({0}, {4, 5, 0}, 2);
  batch.Add({0}, {0}, 2);
  batch.Prepend({.first = 7});
  EXPECT_EQ(batch.inputs.ids, (std::vector{2, 7, 4, 5, 2, 7}));
  EXPECT_EQ(batch.inputs.offsets, (std::vector{0, 4, 6}));
  EXPECT_EQ(batch.labels, (std::vector{7, 4, 5, 0, 7, 0}));
}

}  // namespace
}  // namespace tokendrop
