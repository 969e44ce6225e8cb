#ifndef TOKENDROP_BASE_OS_CPU_COUNT_H_
#define TOKENDROP_BASE_OS_CPU_COUNT_H_

#include <string>

namespace tokendrop {

// How many threads each of `processes` like this one can run at once: those of
// the affinity mask, lowered to a share of the least CPU quota of this
// process's control group and those above it. `root` holds proc/ and sys/.
int UsableCpus(int processes = 1, const std::string& root = "/");

}  // namespace tokendrop

#endif  // TOKENDROP_BASE_OS_CPU_COUNT_H_
