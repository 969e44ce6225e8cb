#include "train/data/corpus.h"

#include <numeric>

#include "base/unicode.h"
#include "testing/support/copy_model.h"
#include "testing/support/temp_folder.h"
#include "train/data/batches.h"
#include "train/data/vocabulary.h"

namespace tokendrop {
namespace {

Encoding Bundled(int max_length) {
  return {{BundledTokenizer(), BundledTokenizer()}, max_length};
}

ParallelText Letters(int pairs) {
  ParallelText text;
  for (int i = 0; i < pairs; ++i) {
    text.sources.emplace_back(1 + i % 17, 'q');
    text.targets.emplace_back(1 + i % 13, 'x');
  }
  return text;
}

TEST(CorpusTest, SkipsWholePairs) {
  const Corpus corpus = Must(Corpus::InMemory(
      {{"a", " ", "a a a a a", "dog"}, {"", "a", "a", "Hund"}}, Bundled(4)));
  EXPECT_EQ(corpus.skipped_blank(), 2);
  EXPECT_EQ(corpus.skipped_long(), 1);
  ASSERT_EQ(corpus.size(), 1);
  EXPECT_THAT(corpus.target(0),
              ::testing::ElementsAre(BundledTokenizer()->Encode("Hund")[0], 0));
}

TEST(CorpusTest, ATargetsUnknownCapitalIsLearntAsItsSmallLetter) {
  const Vocabularies learnt = Must(LearnVocabularies(
      {{"Äste"}, {"die öfen Übel übel"}}, {.size = 100, .separate = true}));
  const Corpus corpus =
      Must(Corpus::InMemory({{"Äste"}, {"Öfen Übel"}}, {learnt, 99}));
  const absl::Span<const TokenId> ids = corpus.target(0);
  EXPECT_EQ(learnt.target->Decode(ids.first(ids.size() - 1)), "öfen Übel");
}

TEST(CorpusTest, AMappedFileGivesBackEveryPairAndIsChecked) {
  const ParallelText text = Letters(10'007);
  const Encoding encoding = Bundled(99);
  std::string bytes;
  Must(
      Corpus::Encode(text, encoding, /*threads=*/3, [&](std::string_view more) {
        bytes += more;
        return absl::OkStatus();
      }));
  const TempFolder folder;
  const auto open = [&](std::string_view contents, const Encoding& wanted) {
    Must(WriteFile(folder / "corpus", contents));
    return Corpus::Open(Must(MapFile(folder / "corpus")), wanted);
  };
  const Corpus corpus = Must(open(bytes, encoding));
  ASSERT_EQ(corpus.size(), 10'007);
  const Tokenizer& tokenizer = *encoding.vocabularies.source;
  for (int i = 0; i < corpus.size(); ++i) {
    ASSERT_EQ(tokenizer.Decode(corpus.source(i)), text.sources[i]);
    ASSERT_EQ(tokenizer.Decode(corpus.target(i)), text.targets[i]);
  }

  EXPECT_ERROR(open(bytes, Bundled(98)), "not this run's");
  EXPECT_ERROR(open("", encoding), "not this run's");
  EXPECT_ERROR(open(bytes.substr(0, 100), encoding), "damaged");
  bytes[bytes.size() / 2] ^= 1;
  EXPECT_ERROR(open(bytes, encoding), "damaged");
}

TEST(CorpusTest, AnEpochDealsEveryPairOnceIntoBatchesOfTheSizeAsked) {
  const Corpus corpus = Must(Corpus::InMemory(Letters(200), Bundled(99)));
  std::vector<int> all(200);
  std::iota(all.begin(), all.end(), 0);
  for (const int tokens : {1, 12, 100, 100000}) {
    std::vector<int> dealt;
    for (const std::vector<int>& batch : Deal(corpus, tokens, Random(tokens))) {
      size_t labels = 0;
      for (const int pair : batch) labels += corpus.target(pair).size();
      EXPECT_THAT(labels, ::testing::AllOf(::testing::Gt(0),
                                           ::testing::Le(tokens + 20)));
      dealt.insert(dealt.end(), batch.begin(), batch.end());
    }
    std::ranges::sort(dealt);
    EXPECT_EQ(dealt, all);
  }
}

TEST(VocabularyTest, ASampleOfALargeTextStillHasEveryCharacter) {
  ParallelText text = Letters(1000);
  text.targets[501] = "ă";
  const Vocabularies learnt =
      Must(LearnVocabularies(text, {.size = 30, .most_bytes = 300}));
  EXPECT_EQ(learnt.target->Decode(learnt.target->Encode("ă")), "ă");
}

TEST(VocabularyTest, KeepsChinesePunctuationAndShrinksToFitTheText) {
  const Vocabularies learnt = Must(LearnVocabularies(
      {{"Well, is it?"}, {"好，是吗？"}}, {.size = 32000, .separate = true}));
  EXPECT_EQ(learnt.target->Decode(learnt.target->Encode("好，是吗？")),
            "好，是吗？");
  EXPECT_LT(learnt.source->size(), 100);
}

TEST(VocabularyTest, BytesSpellAnUnseenCharacterButNoLineBreak) {
  const auto learn = [](bool byte_fallback) {
    return Must(
               LearnVocabularies(Letters(100),
                                 {.size = 300, .byte_fallback = byte_fallback}))
        .source;
  };
  const auto bytes = learn(true);
  const std::string text = "q \U0001F600ă q";
  EXPECT_NE(learn(false)->Decode(learn(false)->Encode(text)), text);
  EXPECT_EQ(bytes->Decode(bytes->Encode(text)), text);
  EXPECT_EQ(bytes->Encode("<unk>"), std::vector{bytes->special().unknown});

  TokenId line_feed = 0;
  while (bytes->Piece(line_feed) != "<0x0A>") ++line_feed;
  const TokenId letter = bytes->Encode("q").back();
  EXPECT_EQ(bytes->Decode({letter, line_feed, letter}), "q q");
  EXPECT_ERROR(
      LearnVocabularies(Letters(100), {.size = 200, .byte_fallback = true}),
      "--vocab-size 200 is too small");
}

TEST(VocabularyTest, TooManyCharactersNameOurFlag) {
  std::string text;
  for (char32_t c = 0x4e00; c < 0x4e00 + 500; ++c) AppendUtf8(c, text);
  EXPECT_ERROR(LearnVocabularies({{text}, {text}}, {.size = 100}),
               "--vocab-size 100 is too small");
}

}  // namespace
}  // namespace tokendrop
