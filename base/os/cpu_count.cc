#include "base/os/cpu_count.h"

#include <sched.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <sstream>
#include <thread>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/os/files.h"

namespace tokendrop {

namespace {

// In cores, rounded up. Version 2 keeps "QUOTA PERIOD" in one file, and version
// 1 in two. With no quota the first reads "max" or -1.
int64_t QuotaOf(const std::filesystem::path& group) {
  std::stringstream text;
  for (const char* name : {"cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"})
    text << ReadFile(group / name).value_or("") << ' ';
  int64_t quota = 0;
  int64_t period = 0;
  return text >> quota >> period && quota > 0 && period > 0
             ? (quota + period - 1) / period
             : std::numeric_limits<int64_t>::max();
}

}  // namespace

int UsableCpus(int processes, const std::string& root) {
  cpu_set_t mask;
  int64_t cpus = std::thread::hardware_concurrency();
  if (sched_getaffinity(0, sizeof(mask), &mask) == 0) cpus = CPU_COUNT(&mask);

  const std::string groups =
      ReadFile(JoinPath(root, "proc/self/cgroup")).value_or("");
  for (const std::string_view line : absl::StrSplit(groups, '\n')) {
    // NUMBER:CONTROLLERS:PATH, with no controllers in version 2.
    const std::vector<std::string> fields =
        absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    const bool is_v1 = absl::StrContains("," + fields[1] + ",", ",cpu,");
    if (!is_v1 && !fields[1].empty()) continue;
    std::filesystem::path group =
        JoinPath(root, is_v1 ? "sys/fs/cgroup/cpu" : "sys/fs/cgroup");
    for (const std::string_view name : absl::StrSplit(fields[2], '/')) {
      group /= name;
      cpus = std::min(cpus, QuotaOf(group) / processes);
    }
  }
  return static_cast<int>(std::max<int64_t>(cpus, 1));
}

}  // namespace tokendrop
