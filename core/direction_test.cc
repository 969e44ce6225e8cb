#include "core/direction.h"

#include "testing/support/expect.h"

namespace tokendrop {
namespace {

TEST(DirectionTest, AWishPicksOneDirectionOrListsThem) {
  const Direction offered[] = {
      {"en", "de"}, {"en", "ro"}, {"", "zh_Hant"}, {"", "zh"}, {"fr", "de"}};
  const auto choose = [&](const Direction& wanted,
                          const Direction& usual = {}) {
    const absl::StatusOr<size_t> found =
        ChooseDirection(offered, wanted, usual);
    return found.ok() ? DirectionName(offered[*found]) : Outcome(found);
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

}  // namespace
}  // namespace tokendrop
