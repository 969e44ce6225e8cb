#include "server/arrivals.h"

#include <gmock/gmock.h>

#include "api/errors.h"

namespace tokendrop {
namespace {

constexpr int64_t kMib = 1 << 20;

absl::Time At(double seconds) {
  return absl::UnixEpoch() + absl::Seconds(seconds);
}

TEST(ArrivalsTest, ANewcomerTakesThePlaceOfTheOneThatStalledFirst) {
  Arrivals arrivals(64 * kMib);
  Arrivals::Place first(arrivals);
  Arrivals::Place second(arrivals);
  Arrivals::Place newcomer(arrivals);
  EXPECT_TRUE(first.Hold(32 * kMib, At(0)).ok());
  EXPECT_TRUE(second.Hold(32 * kMib, At(1)).ok());
  EXPECT_TRUE(newcomer.Hold(32 * kMib, At(1.01)).ok());
  EXPECT_TRUE(IsQueueFull(first.Hold(32 * kMib, At(2))));
  EXPECT_TRUE(second.Hold(32 * kMib, At(2)).ok());
}

TEST(ArrivalsTest, NeitherAQuickStartNorATrickleKeepsAPlace) {
  Arrivals arrivals(40 * kMib);
  Arrivals::Place steady(arrivals);
  Arrivals::Place trickling(arrivals);
  for (int second = 0; second < 20; ++second) {
    EXPECT_TRUE(steady.Hold((second + 1) * kMib, At(second)).ok());
    EXPECT_TRUE(trickling.Hold(19 * kMib + second, At(second + 0.5)).ok());
  }
  EXPECT_TRUE(Arrivals::Place(arrivals).Hold(2 * kMib, At(20)).ok());
  EXPECT_FALSE(trickling.Hold(19 * kMib + 20, At(20)).ok());
  EXPECT_TRUE(steady.Hold(21 * kMib, At(20)).ok());
}

TEST(ArrivalsTest, ASlowSmallRequestOutlastsALargeOneThatStalls) {
  Arrivals arrivals(32 * kMib);
  Arrivals::Place slow(arrivals);
  Arrivals::Place large(arrivals);
  EXPECT_TRUE(slow.Hold(100'000, At(0)).ok());
  EXPECT_TRUE(large.Hold(31 * kMib, At(9)).ok());
  EXPECT_TRUE(Arrivals::Place(arrivals).Hold(kMib, At(10)).ok());
  EXPECT_TRUE(slow.Hold(100'001, At(10)).ok());
  EXPECT_FALSE(large.Hold(31 * kMib, At(10)).ok());
}

TEST(ArrivalsTest, EachPlaceGivesItsBytesBackOnce) {
  Arrivals arrivals(2 * kMib);
  for (int round = 0; round < 3; ++round) {
    Arrivals::Place lost(arrivals);
    Arrivals::Place kept(arrivals);
    Arrivals::Place last(arrivals);
    EXPECT_TRUE(lost.Hold(kMib, At(0)).ok());
    EXPECT_TRUE(kept.Hold(kMib, At(1)).ok());
    EXPECT_TRUE(lost.Hold(kMib, At(1)).ok());
    EXPECT_TRUE(last.Hold(kMib, At(2)).ok());
    EXPECT_FALSE(lost.Hold(2 * kMib, At(3)).ok());
    EXPECT_TRUE(kept.Hold(kMib, At(3)).ok());
  }
}

}  // namespace
}  // namespace tokendrop
