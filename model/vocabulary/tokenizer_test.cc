#include "model/vocabulary/tokenizer.h"

#include "testing/support/copy_model.h"

namespace tokendrop {
namespace {

using Ids = std::vector<TokenId>;

TEST(TokenizerTest, UnknownWordTakesExactlyThePlaceOfAWord) {
  const auto tokenizer = BundledTokenizer();
  Ids ids = tokenizer->Encode("the red boat.");
  ASSERT_EQ(ids.size(), 4);
  ids[1] = tokenizer->special().unknown;
  EXPECT_EQ(tokenizer->Encode("the <unk> boat."), ids);
  ids[2] = ids[1];
  EXPECT_EQ(tokenizer->Encode("the <unk> <unk>."), ids);
}

TEST(TokenizerTest, OtherTagsAreOrdinaryText) {
  const auto tokenizer = BundledTokenizer();
  const SpecialIds special = tokenizer->special();
  EXPECT_THAT(tokenizer->Encode("Was <s>9</s> now 7, <pad> or <dropped>"),
              ::testing::Each(::testing::Not(::testing::AnyOf(
                  special.end, special.padding, special.dropped))));
}

TEST(TokenizerTest, TextAfterAnUnknownCharacterIsKept) {
  const auto tokenizer = BundledTokenizer();
  Ids ids = tokenizer->Encode("We won 🎉 The bus leaves at six.");
  EXPECT_EQ(std::erase(ids, tokenizer->special().unknown), 1);
  EXPECT_EQ(NormalizeText(tokenizer->Decode(ids)),
            "We won The bus leaves at six.");
}

TEST(TokenizerTest, AHugeWordIsEncodedInPartsAndLosesNothing) {
  const auto tokenizer = BundledTokenizer();
  std::string word;
  std::string unknown;
  for (int i = 0; i < 3000; ++i) {
    word += "bär";
    unknown += "狗";
  }
  const std::string text = "A " + word + " runs";
  EXPECT_EQ(tokenizer->Decode(tokenizer->Encode(text)), text);
  Ids ids = tokenizer->Encode(unknown);
  EXPECT_EQ(std::erase(ids, tokenizer->special().unknown), 3);
}

TEST(TokenizerTest, SpellingOfAccentsAndSpacesDoesNotMatter) {
  const auto tokenizer = BundledTokenizer();
  EXPECT_EQ(tokenizer->Encode(" Ma\u0308nner\u00a0\tge\u200bhen\r"),
            tokenizer->Encode("Männer gehen"));
}

TEST(TokenizerTest, HittingAPieceChangesOnlyThatId) {
  const auto tokenizer = BundledTokenizer();
  const TextUnits pieces = tokenizer->PieceUnits("Unicyclists  juggle, <unk>.");
  const Ids clean = tokenizer->Encode(pieces.text);
  ASSERT_EQ(pieces.units.size(), clean.size());
  for (size_t i = 0; i < clean.size(); ++i) {
    Ids expected = clean;
    expected[i] = tokenizer->special().unknown;
    std::string text = pieces.text;
    EXPECT_EQ(tokenizer->Encode(text.replace(pieces.units[i].begin,
                                             pieces.units[i].size, "<unk>")),
              expected);
  }
}

TEST(TokenizerTest, ATableDecidesTheIds) {
  const auto tokenizer = TaggedTokenizer();
  EXPECT_EQ(tokenizer->Encode(">>ron<< A dog門 runs."),
            (Ids{5, 3, 2, 6, 0, 1}));
  EXPECT_EQ(tokenizer->Decode({3, 2, 6, 1}), "A dog門.");
  EXPECT_EQ(tokenizer->PieceUnits(">>ron<< A dog").units.size(), 2);
  EXPECT_ERROR(tokenizer->CheckLanguageTags({"A", " >>fra<< A"}),
               "no language tag >>fra<<; it has >>mol<< >>ron<<");
  EXPECT_ERROR(PieceTable::Parse(R"({"a": 0, "b": 0})"),
               "two pieces have id 0");
  EXPECT_ERROR(PieceTable::Parse(R"({"a": -1})"), "'a' has no valid id");
}

}  // namespace
}  // namespace tokendrop
