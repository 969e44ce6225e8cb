#include "api/direction.h"

#include "testing/support/expect.h"

namespace tokendrop {
namespace {

TEST(DirectionTest, AWishPicksOneDirectionOrListsThem) {
  const Direction offered[] = {
      {"en", "de"}, {"en", "ro"}, {"", "zh_Hant"}, {"", "zh"}, {"fr", "de"}};
  const auto choose = [&](const Direction& wanted,
                          const Direction& usual = {}) {
    const absl::StatusOr<Direction> found =
        ChooseDirection(offered, wanted, usual);
    return found.ok() ? DirectionName(*found) : Outcome(found);
  };
  EXPECT_EQ(choose({"en-US", "German"}), "en-de");
  EXPECT_EQ(choose({"", "ron"}), "en-ro");
  EXPECT_EQ(choose({"ja", "zh"}), "any-zh");
  EXPECT_EQ(choose({"", "zh_hant"}), "any-zh_Hant");
  EXPECT_EQ(choose({}, {"fr", "de"}), "fr-de");
  EXPECT_EQ(choose({"", "ro"}, {"fr", "de"}), "en-ro");
  EXPECT_THAT(choose({"", "de"}), ::testing::HasSubstr("choose with"));
  EXPECT_THAT(
      choose({"de", "en"}, {"en", "de"}),
      ::testing::HasSubstr(
          "does not translate de-en; it has en-de, en-ro, any-zh_Hant"));
}

TEST(DirectionTest, HalvesAreChosenApartAndJoined) {
  const Direction offered[] = {{"", "deu_Latn"},
                               {"", "zho_Hans"},
                               {"eng_Latn", ""},
                               {"zho_Hans", ""},
                               {"zho_Hant", ""}};
  EXPECT_EQ(Must(ChooseDirection(offered, {"zho_Hant", "de"})),
            (Direction{"zho_Hant", "deu_Latn"}));
  EXPECT_EQ(
      Must(ChooseDirection(offered, {"", "zh"}, {"eng_Latn", "deu_Latn"})),
      (Direction{"eng_Latn", "zho_Hans"}));
  EXPECT_ERROR(ChooseDirection(offered, {"", "de"}),
               "translates eng_Latn-any, zho_Hans-any, zho_Hant-any; choose");
}

}  // namespace
}  // namespace tokendrop
