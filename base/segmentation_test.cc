#include "base/segmentation.h"

#include "base/unicode.h"
#include "testing/support/awkward_text.h"
#include "testing/support/expect.h"

namespace tokendrop {
namespace {

using Parts = std::vector<std::string_view>;

TEST(SegmentationTest, WordsIncludePunctuationAndKeepMarkersWhole) {
  EXPECT_EQ(SplitWords(">>ron<< It's 3.5<unk>, ok"),
            (Parts{">>ron<<", "It's", "3.5", "<unk>", ",", "ok"}));
  EXPECT_EQ(SplitWords("我喜欢音乐。"), (Parts{"我", "喜欢", "音乐", "。"}));
  EXPECT_EQ(WordUnits(">>ron<< a b").units.size(), 2);
}

TEST(SegmentationTest, SentencesSurviveAbbreviations) {
  EXPECT_EQ(
      SplitSentences("Gate 1 is open. Gate 2 is shut. Dr. Pop has 3.5 keys.",
                     "en"),
      (Parts{"Gate 1 is open.", "Gate 2 is shut.", "Dr. Pop has 3.5 keys."}));
  EXPECT_EQ(SplitSentences("门开了。灯灭了。船走了。", "zh"),
            (Parts{"门开了。", "灯灭了。", "船走了。"}));
  EXPECT_EQ(SplitSentences("Dl. Pop vine. Bine.", "ro"),
            (Parts{"Dl. Pop vine.", "Bine."}));
  EXPECT_EQ(SplitSentences("Äpfel bzw. Birnen. Gut.", "de"),
            (Parts{"Äpfel bzw. Birnen.", "Gut."}));
  EXPECT_EQ(SplitSentences("It is OK. Ask the Dr.\nHe knows.", ""),
            (Parts{"It is OK.", "Ask the Dr.", "He knows."}));
}

TEST(SegmentationTest, PartsAndBlankGapsMakeUpAnyText) {
  Random random(2);
  for (int i = 0; i < 3000; ++i) {
    const std::string text = AwkwardText(random, 20);
    ASSERT_LE(SplitSentences(text, "en").size(), MostSentences(text));
    for (const Parts& parts : {SplitSentences(text, "en"), SplitWords(text),
                               SplitCharacters(text)}) {
      std::string_view rest = text;
      for (const std::string_view part : parts) {
        const auto gap = static_cast<size_t>(part.data() - rest.data());
        ASSERT_LE(gap + part.size(), rest.size()) << text;
        ASSERT_TRUE(IsBlank(rest.substr(0, gap)) && IsUtf8(part) &&
                    !IsBlank(part))
            << text;
        rest.remove_prefix(gap + part.size());
      }
      ASSERT_TRUE(IsBlank(rest)) << text;
    }
  }
}

TEST(TrimBlankTest, TakesWholeBlankCharactersFromBothEnds) {
  EXPECT_EQ(TrimBlank("\u3000 é \u00a0狗\u200b\t\u2003"), "é \u00a0狗");
  EXPECT_EQ(TrimBlank(" \u3000\n"), "");
  EXPECT_EQ(TrimBlank("a \x80 "), "a \x80");
  EXPECT_EQ(TrimBlank("\x80\xe3\x80 "), "\x80\xe3\x80");
}

}  // namespace
}  // namespace tokendrop
