#ifndef TOKENDROP_CORE_OS_CPU_COUNT_H_
#define TOKENDROP_CORE_OS_CPU_COUNT_H_

#include <string>

namespace tokendrop {

// How many threads can run at once: the affinity mask, lowered to the CPU quota
// of the container whose control group is mounted at `cgroup_root`.
int UsableCpus(const std::string& cgroup_root = "/sys/fs/cgroup");

}  // namespace tokendrop

#endif  // TOKENDROP_CORE_OS_CPU_COUNT_H_
