#ifndef TOKENDROP_TRAIN_RANKS_RANKS_H_
#define TOKENDROP_TRAIN_RANKS_RANKS_H_

#include <cstddef>
#include <memory>

#include "absl/status/statusor.h"
#include "model/backends/device.h"

namespace tokendrop {

// The processes of one training job. This class is a process alone; JoinRanks
// gives those that a launcher started. All ranks must make the same calls in
// the same order.
class Ranks {
 public:
  virtual ~Ranks() = default;

  static Ranks* Alone() {
    static Ranks alone;
    return &alone;
  }

  virtual int rank() const { return 0; }
  virtual int size() const { return 1; }

  // The rank's number among those on its machine, and how many those are.
  virtual int local_rank() const { return 0; }
  virtual int local_size() const { return 1; }

  // The one rank that reads the text, validates, prints and writes files.
  bool leads() const { return rank() == 0; }

  // Replaces `values`, in the memory of `device`, by their sums over all ranks.
  virtual absl::Status Sum(float* /*values*/, size_t /*count*/,
                           Device /*device*/) {
    return absl::OkStatus();
  }

  // Whether `mine` is true on any rank.
  virtual absl::StatusOr<bool> Any(bool mine) { return mine; }

  // Gives every rank the error of the lowest that has one, so that all can end
  // in good order.
  virtual absl::Status Agree(const absl::Status& mine) { return mine; }

  // The last call, which gives what this process should report. An error that
  // came from Agree is the leader's to report. Any other leaves the other ranks
  // waiting, so it is printed here and the whole job is ended.
  virtual absl::Status Leave(const absl::Status& outcome) { return outcome; }
};

// Joins the other processes if mpirun or srun started several.
absl::StatusOr<std::unique_ptr<Ranks>> JoinRanks();

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_RANKS_RANKS_H_
