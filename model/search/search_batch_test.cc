#include "model/search/search_batch.h"

#include <algorithm>

#include "model/gpu_model.h"
#include "testing/support/copy_model.h"
#include "testing/support/tiny_model.h"

namespace tokendrop {
namespace {

using ::testing::ElementsAre;

class SearchBatchTest : public ::testing::Test {
 protected:
  // Sentence i has lengths[i] tokens before its end. Gives each one's outcome.
  std::vector<std::string> Search(const std::vector<int>& lengths) {
    std::vector<std::string> outcomes(lengths.size());
    for (size_t i = 0; i < lengths.size(); ++i) {
      std::vector<TokenId> ids(lengths[i], static_cast<TokenId>(10 + i));
      SearchTask task{.source = ids,
                      .beam = {.search = {.beam = 1, .max_length = 20}}};
      task.source.push_back(kTinySpecial.end);
      task.done = [&outcomes, i, ids](const auto& found) {
        outcomes[i] += Outcome(found);
        EXPECT_TRUE(!found.ok() || found->at(0).ids == ids);
      };
      while (!batch_->HasRoomFor(task.load())) batch_->Step();
      batch_->Add(std::move(task));
    }
    while (!batch_->empty()) batch_->Step();
    return outcomes;
  }

  void Limit(const BatchLimits& limits) {
    const StepHook hook = [this](const auto& sources) {
      sizes_.push_back(sources.size());
      size_t tokens = 0;
      for (const auto& source : sources) tokens += source.size();
      return tokens > memory_ ? absl::ResourceExhaustedError("full")
                              : absl::OkStatus();
    };
    batch_ = std::make_unique<SearchBatch>(
        [hook] { return std::make_unique<CopyDecoder>(hook); },
        SearchTokens{kTinySpecial}, limits);
  }

  size_t memory_ = 1000;       // In source tokens.
  std::vector<size_t> sizes_;  // The sentences of each step.
  std::unique_ptr<SearchBatch> batch_;
};

TEST_F(SearchBatchTest, RunningOutOfMemoryHalvesTheBatchUntilItIsEmpty) {
  Limit({});
  memory_ = 5;
  EXPECT_THAT(Search(std::vector(8, 1)), ::testing::Each("OK"));
  EXPECT_THAT(sizes_, ElementsAre(8, 4, 2, 2, 2, 2, 2, 2, 2, 2));
  memory_ = 1000;
  Search(std::vector(8, 1));
  EXPECT_EQ(sizes_.back(), 8);
}

TEST_F(SearchBatchTest, OnlyASentenceThatDoesNotFitAloneFails) {
  Limit({});
  memory_ = 8;
  EXPECT_THAT(Search({2, 9, 3, 1}),
              ElementsAre("OK", "RESOURCE_EXHAUSTED: full", "OK", "OK"));
}

TEST_F(SearchBatchTest, RowsAndSlotsEachBoundTheBatch) {
  for (const SearchLoad& most :
       {SearchLoad{999, 3, 999}, {999, 999, 3L * 22}}) {
    Limit({.most = most, .encoded_at_once = 5});
    EXPECT_THAT(Search(std::vector(9, 1)), ::testing::Each("OK"));
    EXPECT_THAT(sizes_, ::testing::Each(3));
  }
}

TEST_F(SearchBatchTest, AFullBatchWaitsForRoomForAGroup) {
  std::vector<int> lengths(18, 9);
  lengths[0] = 1;
  lengths[1] = 3;
  Limit({.most = {999, 16, 999}, .admit_in_groups = true});
  Search(lengths);
  sizes_.resize(5);
  EXPECT_THAT(sizes_, ElementsAre(16, 16, 15, 15, 16));
}

TEST(GpuBatchLimitsTest, FollowTheFreeMemory) {
  const ModelConfig base{
      .width = 512, .decoder_layers = 6, .target_vocabulary_size = 60000};
  const auto most = [&](int64_t gigabytes) {
    return GpuBatchLimits(base, Precision::kFp16, gigabytes * 1'000'000'000)
        .most;
  };
  // A row takes 600,000 bytes and a slot 12,288.
  EXPECT_EQ(most(4).rows, 416);
  EXPECT_EQ(most(4).slots, 20345);
  EXPECT_EQ(most(80).rows, 2048);
  EXPECT_EQ(most(0).rows, 1);
}

}  // namespace
}  // namespace tokendrop
