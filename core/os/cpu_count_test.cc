#include "core/os/cpu_count.h"

#include "testing/support/temp_folder.h"

namespace tokendrop {
namespace {

TEST(CpuCountTest, FollowsTheContainersQuota) {
  const TempFolder root;
  const int all = UsableCpus(root.path());
  root.Write("cpu.max", "max 100000\n");
  EXPECT_EQ(UsableCpus(root.path()), all);
  root.Write("cpu.max", "50000 100000\n");
  EXPECT_EQ(UsableCpus(root.path()), 1);
}

}  // namespace
}  // namespace tokendrop
