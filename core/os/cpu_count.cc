#include "core/os/cpu_count.h"

#include <sched.h>

#include <algorithm>
#include <cstdint>
#include <sstream>
#include <thread>

#include "core/os/files.h"

namespace tokendrop {

int UsableCpus(const std::string& cgroup_root) {
  cpu_set_t mask;
  int64_t cpus = std::thread::hardware_concurrency();
  if (sched_getaffinity(0, sizeof(mask), &mask) == 0) cpus = CPU_COUNT(&mask);

  // Version 2 keeps "QUOTA PERIOD" in one file, and version 1 in two. With no
  // quota the first reads "max" or -1.
  std::stringstream text;
  for (const char* name :
       {"cpu.max", "cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"}) {
    text << ReadFile(JoinPath(cgroup_root, name)).value_or("") << ' ';
  }
  int64_t quota = 0;
  int64_t period = 0;
  if (text >> quota >> period && quota > 0 && period > 0) {
    cpus = std::min(cpus, (quota + period - 1) / period);
  }
  return static_cast<int>(std::max<int64_t>(cpus, 1));
}

}  // namespace tokendrop
