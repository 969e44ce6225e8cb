#include "train/ranks/ranks.h"

#include <cstdlib>

#include "absl/strings/numbers.h"
#include "base/status.h"
#include "train/ranks/mpi_ranks.h"

namespace tokendrop {
namespace {

// How many processes a launcher says that it started; without one, 1.
int LaunchedProcesses() {
  // MPICH's launcher, Open MPI's and srun. SLURM_NTASKS will not do, as a plain
  // command in a batch script has it too.
  for (const char* name :
       {"PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread runs yet.
    const char* text = std::getenv(name);
    int count = 0;
    if (text != nullptr && absl::SimpleAtoi(text, &count)) return count;
  }
  return 1;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Ranks>> JoinRanks() {
  const int launched = LaunchedProcesses();
  if (launched <= 1) return std::make_unique<Ranks>();
#ifdef TOKENDROP_MPI
  return JoinMpiRanks(launched);
#else
  return Invalid("started as one of ", launched,
                 " processes, but this build has no MPI");
#endif
}

}  // namespace tokendrop
