#include "base/language.h"

#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "base/language_groups.h"
#include "testing/support/expect.h"

namespace tokendrop {
namespace {

TEST(MatchLanguageTest, LanguageAndScriptMustAgreeAndTheRegionChooses) {
  struct Case {
    std::string wanted;
    std::string offered;
    std::string match;
  };
  const Case kCases[] = {
      {"de-CH", "en de", "de"},
      {"DE", "en German", "German"},
      {"Deutsch", "deu_Latn", "deu_Latn"},
      {"de_DE.UTF-8", "ger", "ger"},
      {"gsw", "de", ""},
      {"Arabic", "arz_Arab arb_Arab", "arb_Arab"},
      {"fa", "prs_Arab pes_Arab", "pes_Arab"},
      {"fa-AF", "pes_Arab prs_Arab", "prs_Arab"},
      {"ko", "kor_Hani kor_Hang", "kor_Hang"},
      {"no", "nno_Latn nob_Latn", "nob_Latn"},
      {"nn", "no", ""},
      {"tw", "aka_Latn twi_Latn", "twi_Latn"},
      {"ro", "mol ron", "ron"},
      {"zh", "zho cmn cmn_Hant cmn_Hans", "cmn_Hans"},
      {"zh-TW", "zho_Hans zho_Hant", "zho_Hant"},
      {"Traditional Chinese", "zh zh_Hant", "zh_Hant"},
      {"Cantonese", "zho_Hant yue_Hant", "yue_Hant"},
      {"zh-Hant", "zh", ""},
      {"zh", "zho_Hant", ""},
      {"sr-Latn", "srp_Cyrl", ""},
      {"sr_RS@latin", "srp_Cyrl srp_Latn", "srp_Latn"},
      {"crh", "crh_Latn", "crh_Latn"},
      {"pt-BR", "por pob", "pob"},
      {"Brazilian Portuguese", "pt pt_PT pt_BR", "pt_BR"},
      {"pt-PT", "pob por", "por"},
      {"es", "es_AR es_ES", "es_ES"},
      {"English", "en_xx_simple en", "en"},
      {"fr", "roa", ""},
      {"Informal", "formal informal", "informal"},
      {std::string(1000, 'a'), "en", ""},
      {"de\xff", "de", ""},
  };
  for (const Case& c : kCases) {
    const std::vector<std::string> offered = absl::StrSplit(c.offered, ' ');
    const auto match = MatchLanguage(c.wanted, offered);
    EXPECT_EQ(match ? offered[match->index] : "", c.match) << c.wanted;
  }
}

TEST(CommonCodeTest, EverySpellingGivesOneTag) {
  const std::pair<const char*, const char*> kCases[] = {
      {"arb_Arab", "ar"}, {"zho_Hant", "zh-Hant"}, {"kor_Hang", "ko"},
      {"pob", "pt-BR"},   {"French", "fr"},        {"tc-big-en", "en"},
      {"zho", "zh"},      {"ROMANCE", ""},         {"en_el_es_fi", ""},
      {"mul", ""},        {"Gibberish", ""},       {"", ""}};
  for (const auto& [name, code] : kCases) EXPECT_EQ(CommonCode(name), code);
}

// A slip in the table of groups would leave a group's name among the members.
TEST(GroupMembersTest, EveryMemberIsALanguage) {
  for (const std::string& member : GroupMembers(kEveryLanguage))
    EXPECT_NE(CommonCode(member), "") << member;
  EXPECT_THAT(GroupMembers("fi+NORWAY"),
              ::testing::ElementsAre("fi", "nb", "nn"));
  EXPECT_THAT(GroupMembers("pt_br"), ::testing::IsEmpty());
}

}  // namespace
}  // namespace tokendrop
