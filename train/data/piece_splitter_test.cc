#include "train/data/piece_splitter.h"

#include <set>

#include "testing/support/copy_model.h"
#include "train/data/batches.h"

namespace tokendrop {
namespace {

TEST(PieceSplitterTest, KeepsTheTextAndItsSpecialPieces) {
  const auto vocabulary = BundledTokenizer();
  std::vector<TokenId> ids =
      vocabulary->Encode("Zwei Männer <unk> the street.");
  ids.push_back(vocabulary->special().end);
  const PieceSplitter splitter(*vocabulary, 0.3);
  Random random(1);
  std::set<std::vector<TokenId>> seen;
  for (int i = 0; i < 50; ++i) {
    const std::vector<TokenId> split = splitter.Apply(ids, 99, random);
    EXPECT_EQ(vocabulary->Decode(split), vocabulary->Decode(ids));
    EXPECT_EQ(std::ranges::count(split, vocabulary->special().unknown), 1);
    EXPECT_EQ(split.back(), ids.back());
    EXPECT_EQ(splitter.Apply(ids, static_cast<int>(ids.size()), random), ids);
    seen.insert(split);
  }
  EXPECT_GT(seen.size(), 25);
}

TEST(PieceSplitterTest, TheRateIsTheChanceOfASplit) {
  const std::vector<TokenId> word = BundledTokenizer()->Encode("street");
  ASSERT_EQ(word.size(), 1);
  const PieceSplitter splitter(*BundledTokenizer(), 0.2);
  Random random(1);
  int whole = 0;
  for (int i = 0; i < 2000; ++i)
    whole += splitter.Apply(word, 99, random) == word;
  EXPECT_NEAR(whole, 1600, 60);
}

TEST(ReversedStepsTest, HalfOfThePairsAreSwappedUntilTheLastOfThem) {
  const Vocabularies vocabularies{BundledTokenizer(), BundledTokenizer()};
  const Corpus corpus =
      Must(Corpus::InMemory({{"A man."}, {"Ein Mann."}}, {vocabularies, 99}));
  Batches batches(corpus, {.vocabularies = vocabularies,
                           .drop = {.method = DropMethod::kNone},
                           .batch_tokens = 99,
                           .variety = {.reversed_steps = 400}});
  int swapped = 0;
  for (int step = 1; step <= 450; ++step) {
    const TrainingBatch batch = batches.At(step);
    const bool swap = std::ranges::equal(batch.labels, corpus.source(0));
    EXPECT_EQ(batch.sources[0], swap ? corpus.target(0) : corpus.source(0));
    EXPECT_FALSE(swap && step > 400);
    swapped += swap;
  }
  EXPECT_NEAR(swapped, 200, 35);
}

}  // namespace
}  // namespace tokendrop
