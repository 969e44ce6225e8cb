#include "text/noise/noise.h"

#include <set>

#include "absl/strings/str_split.h"
#include "testing/support/awkward_text.h"
#include "testing/support/expect.h"
#include "text/noise/misspelling.h"

namespace tokendrop {
namespace {

using Texts = std::set<std::string>;

// Everything that `kind` makes of `text`.
Texts Outcomes(std::string_view text, NoiseKind kind, double rate) {
  Texts outcomes;
  for (uint64_t variant = 0; variant < 500; ++variant) {
    outcomes.insert(
        AddNoise(WordUnits(text), kind, rate, {.variant = variant}).text);
  }
  return outcomes;
}

TEST(NoiseTest, TheGeneratorIsSplitMix64) {
  Random random(1234567);  // The reference implementation's first values.
  EXPECT_EQ(random.Next(), 6457827717110365317U);
  EXPECT_EQ(random.Next(), 3203168211198807973U);
  EXPECT_EQ(random.Next(), 9817491932198370423U);
}

TEST(NoiseTest, EachKindDoesWhatItSays) {
  EXPECT_EQ(Outcomes("a b.", kUnkNoise, 1), Texts{"<unk> <unk><unk>"});
  EXPECT_EQ(Outcomes("a b.", NoiseKind{"delete"}, 0.5),
            (Texts{"a b.", "b.", "a.", "a b", "a", "b", ".", ""}));
  EXPECT_EQ(Outcomes("a b c", NoiseKind{"swap-words"}, 0.5),
            (Texts{"a b c", "b a c", "a c b", "b c a"}));
  EXPECT_THAT(Outcomes("a, b", NoiseKind{"swap-words"}, 0.5),
              ::testing::Contains("a b ,"));
  EXPECT_EQ(Outcomes("ab", NoiseKind{"typo"}, 1),
            (Texts{"a", "b", "aa", "bb", "aab", "bab", "abb", "aba"}));
  EXPECT_EQ(Outcomes("Sé", NoiseKind{"keyboard"}, 1),
            (Texts{"Aé", "Dé", "Wé", "Eé", "Zé", "Xé"}));
  EXPECT_EQ(Outcomes("the boat", NoiseKind{"scramble"}, 1), Texts{"the baot"});
  EXPECT_EQ(Outcomes("Über", NoiseKind{"case"}, 1), (Texts{"über", "ÜBER"}));
  EXPECT_EQ(Outcomes("Știință नमस्ते", NoiseKind{"strip-accents"}, 1),
            Texts{"Stiinta नमस्ते"});
  EXPECT_EQ(Outcomes(">>ron<< <unk>", NoiseKind{"case"}, 1),
            Texts{">>ron<< <unk>"});
}

TEST(NoiseTest, ACharacterOfSeveralCodePointsStaysWhole) {
  EXPECT_EQ(Outcomes("ax\u0301yb", NoiseKind{"scramble"}, 1),
            Texts{"ayx\u0301b"});
  EXPECT_EQ(Outcomes("👩‍🔬", NoiseKind{"typo"}, 1),
            (Texts{"e", "e👩‍🔬", "👩‍🔬e"}));
}

TEST(NoiseTest, AHigherRateHitsASupersetAndTheShareMatches) {
  const TextUnits clean = WordUnits("a b c d e f g h i j");
  int hit = 0;
  for (uint64_t i = 0; i < 4000; ++i) {
    const NoiseKey key{.sentence = i / 100, .variant = i % 100};
    const NoisyText noisy = AddNoise(clean, kUnkNoise, 0.15, key);
    hit += noisy.changed_units;
    const std::vector<std::string> high = absl::StrSplit(noisy.text, ' ');
    const std::vector<std::string> low =
        absl::StrSplit(AddNoise(clean, kUnkNoise, 0.05, key).text, ' ');
    for (size_t w = 0; w < low.size(); ++w) {
      ASSERT_TRUE(low[w] != "<unk>" || high[w] == "<unk>");
    }
  }
  EXPECT_NEAR(hit / 40000.0, 0.15, 0.006);
}

TEST(NoiseTest, AnyTextStaysValidAndRateZeroChangesNothing) {
  Random random(3);
  const std::vector<std::string_view> names = NoiseKind::Names();
  for (uint64_t i = 0; i < 4000; ++i) {
    const std::string text = AwkwardText(random, 12);
    const auto kind = NoiseKind{names[i % names.size()]};
    ASSERT_TRUE(IsUtf8(AddNoise(WordUnits(text), kind, 0.6, {.seed = i}).text));
    ASSERT_EQ(AddNoise(WordUnits(text), kind, 0, {.seed = i}).text,
              Compose(text));
  }
}

TEST(NoiseTest, ATypoTakesAnyOtherLetterOfItsSentence) {
  const Letters letters("aab, aca");
  Random random(1);
  std::map<std::string_view, int> drawn;
  for (int i = 0; i < 600; ++i) ++drawn[letters.OtherThan("a", random)];
  EXPECT_EQ(drawn.size(), 2);
  EXPECT_NEAR(drawn["b"], 300, 50);
  EXPECT_NEAR(drawn["c"], 300, 50);
}

// With work that grew as the square, either would take most of an hour.
TEST(NoiseTest, HugeSentencesAreCorrupted) {
  std::string words;
  std::string marks = "a";
  for (int i = 0; i < 100'000; ++i) words += "word ";
  for (int i = 0; i < 1'000'000; ++i) marks += "\u0301\u0323";
  EXPECT_EQ(AddNoise(WordUnits(words), NoiseKind{"typo"}, 1, {}).changed_units,
            100'000);
  EXPECT_EQ(AddNoise(WordUnits(marks), NoiseKind{"strip-accents"}, 1, {}).text,
            "a");
}

}  // namespace
}  // namespace tokendrop
