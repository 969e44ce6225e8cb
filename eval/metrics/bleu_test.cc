#include "eval/metrics/bleu.h"

#include <cmath>

#include "testing/support/expect.h"

namespace tokendrop {
namespace {

double Score(std::string_view hypothesis,
             const std::vector<std::string>& references,
             const BleuOptions& options = {}) {
  return Bleu(BleuReferences(references, options).Count(hypothesis), options);
}

TEST(BleuTest, KnownValues) {
  EXPECT_NEAR(Score("the red boat sank today", {"the red boat left today"}),
              42.7287, 1e-4);
  EXPECT_NEAR(Score("a b c d e f g", {"a b c d", "a b c d e f g h"}), 86.6878,
              1e-4);
  EXPECT_EQ(Score("a b c", {"a b c"}), 0);
  EXPECT_EQ(Score("", {"a b c d"}), 0);
}

TEST(BleuTest, MultiBleuNeitherTokenizesNorSmooths) {
  const BleuOptions perl{.multi_bleu = true};
  EXPECT_EQ(Score("the red boat sank today", {"the red boat left today"}, perl),
            0);
  // 4/5, 3/4, 2/3 and 1/2 multiply to 1/5, and 5 words stand against 6.
  EXPECT_NEAR(Score("a b c d e.", {"a b c d e ."}, perl),
              100 * std::pow(0.2, 0.25) * std::exp(-0.2), 1e-9);
  EXPECT_EQ(Score("a b c\u00a0d", {"a b c d"}, perl), 0);
}

TEST(BleuTest, TheTokenizerIsFoundByLanguageOrScript) {
  struct Case {
    std::string language;
    std::string text;
    MetricTokenizer tokenizer;
  };
  const Case kCases[] = {
      {"zh-Hans", "我用iPhone拍照。", MetricTokenizer::kZh},
      {"ja_JP", "私は音楽が好きです。", MetricTokenizer::kIcu},
      {"kor", "나는 음악을 좋아한다.", MetricTokenizer::kChar},
      {"th", "ฉันชอบดนตรี", MetricTokenizer::kIcu},
      {"km", "ខ្ញុំចូលចិត្តតន្ត្រី", MetricTokenizer::kIcu},
      {"lo", "ຂ້ອຍມັກດົນຕີ", MetricTokenizer::kIcu},
      {"my", "ကျွန်တော်ဂီတကိုကြိုက်တယ်", MetricTokenizer::kIcu},
      {"en", "The sign says 门.", MetricTokenizer::k13a},
  };
  using Lines = std::vector<std::string>;
  for (const Case& c : kCases) {
    SCOPED_TRACE(c.language);
    EXPECT_EQ(ChooseTokenizer(c.language, Lines{}), c.tokenizer);
    EXPECT_EQ(ChooseTokenizer("", Lines{c.text}), c.tokenizer);
    EXPECT_EQ(ChooseTokenizer("mul", Lines{c.text}), c.tokenizer);
    EXPECT_GE(TokenizeForMetric(c.text, c.tokenizer).size(), 3);
  }
}

}  // namespace
}  // namespace tokendrop
