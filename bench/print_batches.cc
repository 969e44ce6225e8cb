// Prints the first batches of a run of a preset or of "harden", one JSON object
// a line, so that a peer can train on the very same.

#include <iostream>

#include "absl/strings/numbers.h"
#include "base/json_fields.h"
#include "train/data/batches.h"
#include "train/harden/harden.h"
#include "train/run/run_start.h"

namespace tokendrop {
namespace {

Json ToJson(const Sequences& sequences) {
  return {{"ids", sequences.ids}, {"offsets", sequences.offsets}};
}

absl::Status Print(const std::string& folder, const std::string& name,
                   int steps) {
  Recipe recipe = HardeningRecipe();
  if (name != "harden") {
    TD_ASSIGN_OR_RETURN(const Preset preset, kPresetNames.Parse(name));
    recipe = RecipeFor(preset);
  }
  TD_ASSIGN_OR_RETURN(const RunStart start, OpenRun(recipe, folder));
  Batches batches = BatchesOf(start, recipe);
  for (int step = 1; step <= steps; ++step) {
    const TrainingBatch batch = batches.At(step);
    std::cout << DumpJson({{"sources", ToJson(batch.sources)},
                           {"inputs", ToJson(batch.inputs)},
                           {"labels", batch.labels},
                           {"dropped_rows", batch.dropped_rows},
                           {"dropped_ids", batch.dropped_ids},
                           {"clean_sources", ToJson(batch.clean_sources)},
                           {"shortlist", batch.shortlist}})
              << "\n";
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace tokendrop

// NOLINTNEXTLINE(bugprone-exception-escape): a benchmark may just abort.
int main(int argc, char** argv) {
  int steps = 0;
  const absl::Status status =
      argc == 4 && absl::SimpleAtoi(argv[3], &steps)
          ? tokendrop::Print(argv[1], argv[2], steps)
          : tokendrop::Invalid("give RUN, PRESET and STEPS");
  if (!status.ok()) std::cerr << status << "\n";
  return status.ok() ? 0 : 1;
}
