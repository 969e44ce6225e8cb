#include "base/os/cpu_count.h"

#include <filesystem>

#include "testing/support/temp_folder.h"

namespace tokendrop {
namespace {

TEST(CpuCountTest, FollowsTheQuotasOfItsOwnGroupAndThoseAbove) {
  struct Case {
    std::string groups, file, quota;
    int processes, most;
  };
  const Case kCases[] = {
      {"0::/\n", "cpu.max", "max 100000\n", 1, 1 << 20},
      {"0::/\n", "cpu.max", "50000 100000\n", 1, 1},
      {"0::/jobs/ours\n", "jobs/ours/cpu.max", "100000 100000\n", 1, 1},
      {"0::/jobs/ours\n", "jobs/cpu.max", "100000 100000\n", 1, 1},
      {"0::/jobs/ours\n", "jobs/other/cpu.max", "100000 100000\n", 1, 1 << 20},
      {"0::/\n", "cpu.max", "200000 100000\n", 2, 1},
      {"4:cpuset:/a\n3:cpu,cpuacct:/b\n", "cpu/b/cpu.cfs_quota_us", "1 1\n", 1,
       1},
  };
  for (const Case& c : kCases) {
    SCOPED_TRACE(c.groups + c.file);
    const TempFolder root;
    const int all = UsableCpus(1, root.path());
    for (const auto& [name, text] :
         {std::pair<std::string, std::string>("proc/self/cgroup", c.groups),
          {"sys/fs/cgroup/" + c.file, c.quota}}) {
      std::filesystem::create_directories(
          std::filesystem::path(root / name).parent_path());
      root.Write(name, text);
    }
    EXPECT_EQ(UsableCpus(c.processes, root.path()), std::min(all, c.most));
  }
}

}  // namespace
}  // namespace tokendrop
