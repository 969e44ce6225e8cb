#ifndef TOKENDROP_TRAIN_RANKS_MPI_RANKS_H_
#define TOKENDROP_TRAIN_RANKS_MPI_RANKS_H_

#include <memory>

#include "absl/status/statusor.h"
#include "train/ranks/ranks.h"

namespace tokendrop {

// Starts MPI, which must find all the `launched` processes. Sums go through it
// on CPUs and through NCCL on GPUs. Call it once.
absl::StatusOr<std::unique_ptr<Ranks>> JoinMpiRanks(int launched);

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_RANKS_MPI_RANKS_H_
