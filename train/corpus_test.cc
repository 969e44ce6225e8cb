#include "train/corpus.h"

#include <numeric>

#include "core/unicode.h"
#include "testing/copy_model.h"
#include "train/vocabulary.h"

namespace tokendrop {
namespace {

TEST(CorpusTest, SkipsWholePairs) {
  const auto tokenizer = BundledTokenizer();
  const Corpus corpus({{"a", " ", "a a a a a", "dog"}, {"", "a", "a", "Hund"}},
                      {tokenizer, tokenizer}, 4);
  EXPECT_EQ(corpus.skipped_blank(), 2);
  EXPECT_EQ(corpus.skipped_long(), 1);
  ASSERT_EQ(corpus.size(), 1);
  EXPECT_EQ(corpus.Gather({0}).labels[0], tokenizer->Encode("Hund")[0]);
}

TEST(CorpusTest, AnEpochDealsEveryPairOnceIntoBatchesOfTheSizeAsked) {
  ParallelText text;
  for (int i = 0; i < 200; ++i) text.sources.emplace_back(1 + i % 17, 'q');
  text.targets = text.sources;
  const Corpus corpus(text, {BundledTokenizer(), BundledTokenizer()}, 99);
  std::vector<int> all(200);
  std::iota(all.begin(), all.end(), 0);
  for (const int tokens : {1, 12, 100, 100000}) {
    std::vector<int> dealt;
    for (const std::vector<int>& batch : corpus.Deal(tokens, Random(tokens))) {
      EXPECT_THAT(
          corpus.Gather(batch).labels.size(),
          ::testing::AllOf(::testing::Gt(0), ::testing::Le(tokens + 20)));
      dealt.insert(dealt.end(), batch.begin(), batch.end());
    }
    std::ranges::sort(dealt);
    EXPECT_EQ(dealt, all);
  }
}

TEST(VocabularyTest, KeepsChinesePunctuationAndShrinksToFitTheText) {
  const Vocabularies learnt = Must(LearnVocabularies(
      {{"Well, is it?"}, {"好，是吗？"}}, {.size = 32000, .separate = true}));
  EXPECT_EQ(learnt.target->Decode(learnt.target->Encode("好，是吗？")),
            "好，是吗？");
  EXPECT_LT(learnt.source->size(), 100);
}

TEST(VocabularyTest, TooManyCharactersNameOurFlag) {
  std::string text;
  for (char32_t c = 0x4e00; c < 0x4e00 + 500; ++c) AppendUtf8(c, text);
  EXPECT_ERROR(LearnVocabularies({{text}, {text}}, {.size = 100}),
               "--vocab-size 100 is too small");
}

}  // namespace
}  // namespace tokendrop
