#include "train/data/text_noise.h"

#include <map>
#include <set>

#include "testing/support/copy_model.h"
#include "train/data/batches.h"

namespace tokendrop {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Vocabularies Bundled() { return {BundledTokenizer(), BundledTokenizer()}; }

TEST(TextNoiseTest, NoKindHitsASpan) {
  const std::string text =
      "Hello {user_name}, you can see https://example.org/Page or write to "
      "Ann@example.org about %d files.";
  uint64_t seed = 0;
  for (const std::string_view name : NoiseKind::Names()) {
    if (name == kGivenNoise.name) continue;
    const TextNoise noise(
        {.levels = {{NoiseKind{name}, 0.5}}, .share = 1, .repair_share = 0.5},
        Bundled(), "en");
    Random random(seed++);
    std::set<std::string> variants;
    for (int i = 0; i < 30; ++i) variants.insert(noise.Apply(text, random));
    if (name != "strip-accents" && name != "misspelling") {
      EXPECT_GT(variants.size(), 1) << name;
    }
    for (const std::string& noisy : variants) {
      for (const char* span :
           {"{user_name}", "https://example.org/Page", "Ann@example.org", "%d"})
        EXPECT_THAT(noisy, HasSubstr(span)) << name;
    }
  }
}

TEST(TextNoiseTest, SharesSayHowManyLinesAreHitAndRepaired) {
  const TextNoise noise(
      {.levels = {{NoiseKind{"lower"}, 1}}, .share = 0.6, .repair_share = 0.25},
      Bundled(), "en");
  Random random(1);
  std::map<std::string, int> counts;
  for (int i = 0; i < 2000; ++i)
    ++counts[noise.Apply("A dog sees Rex.", random)];
  EXPECT_NEAR(counts["A dog sees Rex."], 800, 70);
  EXPECT_NEAR(counts["A dog sees rex."], 300, 50);
  EXPECT_NEAR(counts["a dog sees rex."], 900, 70);
}

TEST(TextNoiseTest, OnlyEnglishGetsEnglishChatSpellings) {
  const auto lists = std::make_shared<WordLists>(
      WordLists{.informal = Must(WordList::Create({{"vllt", "vielleicht"}}))});
  const auto noisy = [&](const std::string& language) {
    Random random(1);
    return TextNoise({.levels = {{NoiseKind{"informal"}, 1}},
                      .share = 1,
                      .lists = lists},
                     Bundled(), language)
        .Apply("vielleicht was", random);
  };
  EXPECT_EQ(noisy("en-GB"), "vllt wuz");
  EXPECT_EQ(noisy("deu_Latn"), "vllt was");
}

TEST(TextNoiseTest, ASentenceStaysCleanRatherThanGrowTooLongOrVanish) {
  std::vector<TokenId> clean = BundledTokenizer()->Encode("a dog runs");
  clean.push_back(BundledTokenizer()->special().end);
  Random random(1);
  for (const NoiseKind kind : {NoiseKind{"elongate"}, NoiseKind{"delete"}}) {
    const TextNoise noise({.levels = {{kind, 1}}, .share = 1}, Bundled(), "");
    EXPECT_EQ(noise.Apply(clean, static_cast<int>(clean.size()), random),
              clean);
    EXPECT_EQ(noise.Apply(clean, 99, random) == clean,
              kind == NoiseKind{"delete"});
  }
}

TEST(NoisyBatchesTest, NoiseIsFreshAtEachStepAndTheTeacherReadsCleanText) {
  const Corpus corpus = Must(Corpus::InMemory(
      {{"A man walks down the street.", "Two dogs play in the snow."},
       {"Ein Mann geht.", "Zwei Hunde spielen."}},
      {Bundled(), 99}));
  const BatchOptions options{
      .vocabularies = Bundled(),
      .drop = {.method = DropMethod::kNone},
      .batch_tokens = 99,
      .prompt = {.prefix = {7, 8}},
      .noise = {.levels = {{NoiseKind{"delete"}, 0.4}}, .share = 1},
      .max_length = 99,
      .for_teacher = true};
  Batches batches(corpus, options);
  std::set<std::vector<TokenId>> seen;
  for (int step = 1; step <= 20; ++step) {
    const TrainingBatch batch = batches.At(step);
    EXPECT_EQ(Batches(corpus, options).At(step).sources.ids, batch.sources.ids);
    seen.insert(batch.sources.ids);
    for (const TokenId label : batch.labels)
      EXPECT_TRUE(std::ranges::binary_search(batch.shortlist, label));
    const TrainingBatch part = batch.Part(1, 2);
    ASSERT_EQ(part.clean_sources.size(), 1);
    const int pair = std::ranges::equal(part.labels, corpus.target(0)) ? 0 : 1;
    EXPECT_THAT(part.clean_sources[0].first(2), ElementsAre(7, 8));
    EXPECT_EQ(part.clean_sources[0].subspan(2), corpus.source(pair));
  }
  EXPECT_GT(seen.size(), 15);
}

}  // namespace
}  // namespace tokendrop
