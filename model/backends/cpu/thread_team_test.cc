#include "model/backends/cpu/thread_team.h"

#include <latch>

#include "testing/support/expect.h"

namespace tokendrop {
namespace {

TEST(ThreadTeamTest, OnlyAWorkerWhoIsAloneGetsHelp) {
  ThreadTeam team(3);
  EXPECT_EQ(ThreadTeam::Width(), 1);
  const ThreadTeam::Seat seat(team);
  EXPECT_EQ(ThreadTeam::Width(), 3);
  std::jthread([&team] {
    const ThreadTeam::Seat second(team);
    EXPECT_EQ(ThreadTeam::Width(), 1);
  }).join();

  // Neither part ends before the other has begun.
  std::latch helped(2);
  ThreadTeam::Run(2, [&helped](int) { helped.arrive_and_wait(); });
}

TEST(ThreadTeamTest, EachPartIsDoneOnceWhoeverElseIsAtWork) {
  ThreadTeam team(3);
  const auto work = [&team] {
    std::vector<int> done(5);
    for (int round = 0; round < 2000; ++round) {
      const ThreadTeam::Seat seat(team);
      ThreadTeam::Run(5, [&done](int part) { ++done[part]; });
    }
    EXPECT_THAT(done, ::testing::Each(2000));
  };
  const std::jthread other(work);
  work();
}

}  // namespace
}  // namespace tokendrop
