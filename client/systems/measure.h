#ifndef TOKENDROP_CLIENT_SYSTEMS_MEASURE_H_
#define TOKENDROP_CLIENT_SYSTEMS_MEASURE_H_

#include <optional>
#include <string>
#include <vector>

#include "client/systems/metric_command.h"
#include "client/systems/system.h"
#include "eval/evaluation.h"

namespace tokendrop {

// How a run is carried out. None of it changes a score.
struct MeasureOptions {
  // Sentences in a call; a kill loses the chunks under way. 0 chooses.
  int chunk_size = 0;

  // Chunks under way at once. 0 leaves it to the system.
  int parallel = 0;

  // Where finished chunks are kept, for a later run to find. May be empty.
  std::string state_folder;

  // Where every noisy input and output is written. May be empty.
  std::string translations_folder;

  std::optional<MetricCommand> metric;  // That of Setup::metric.

  bool NeedsTexts() const { return metric || !translations_folder.empty(); }
};

// Whether the state folder has chunks of this run from before there were
// settings for text, and none with the system's own.
absl::StatusOr<bool> HasOnlyOlderState(const System& system, const Setup& setup,
                                       const std::vector<Example>& examples,
                                       const MeasureOptions& options);

struct Workload {
  int64_t lines = 0;
  int64_t characters = 0;

  // Counts what `system` would be sent for `chunk`.
  absl::Status Add(const System& system, const Chunk& chunk,
                   const EvalOptions& options);
};

// The most that Measure would send.
absl::StatusOr<Workload> WorkloadOf(const System& system, const Setup& setup,
                                    const std::vector<Example>& examples,
                                    const MeasureOptions& options);

// Runs one system over the `examples` of a shard, a chunk at a time, showing
// progress.
absl::StatusOr<Counts> Measure(const System& system, const Setup& setup,
                               const std::vector<Example>& examples,
                               const MeasureOptions& options);

// The name of the file for a system's texts, in `translations_folder`.
std::string TranslationsFile(std::string name, const Shard& shard);

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_SYSTEMS_MEASURE_H_
