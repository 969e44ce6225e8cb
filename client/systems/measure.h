#ifndef TOKENDROP_CLIENT_SYSTEMS_MEASURE_H_
#define TOKENDROP_CLIENT_SYSTEMS_MEASURE_H_

#include <string>
#include <vector>

#include "client/systems/system.h"
#include "eval/evaluation.h"

namespace tokendrop {

// How a run is carried out. None of it changes a score.
struct MeasureOptions {
  // Sentences in a call; a kill loses the chunks under way. 0 chooses.
  int chunk_size = 0;

  // Chunks under way at once. 0 chooses 4, or 1 for a command.
  int parallel = 0;

  // Where finished chunks are kept, for a later run to find. May be empty.
  std::string state_folder;

  // Where every noisy input and output is written. May be empty.
  std::string translations_folder;
};

// Runs one system over the `examples` of a shard, a chunk at a time, showing
// progress.
absl::StatusOr<Counts> Measure(const System& system, const Setup& setup,
                               const std::vector<Example>& examples,
                               const MeasureOptions& options);

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_SYSTEMS_MEASURE_H_
