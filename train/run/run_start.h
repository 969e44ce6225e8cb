#ifndef TOKENDROP_TRAIN_RUN_RUN_START_H_
#define TOKENDROP_TRAIN_RUN_RUN_START_H_

#include <string>

#include "absl/status/statusor.h"
#include "train/data/batches.h"
#include "train/data/corpus.h"
#include "train/run/recipe.h"
#include "train/run/training_state.h"

namespace tokendrop {

struct RunStart {
  TrainingState state;
  Corpus corpus;
};

// Resumes the run saved in `folder`, or begins one: learns its vocabulary, and
// saves the encoded text and the state of step 0. Refuses a folder that holds
// another run, naming what differs, and one with a file that is no run's.
// `direction` chooses the prompt of a model that has several.
absl::StatusOr<RunStart> StartRun(const Recipe& recipe,
                                  const ParallelText& text,
                                  const Direction& direction,
                                  const std::string& folder, int threads);

// What StartRun has left in `folder`, for a process that has not read the text.
absl::StatusOr<RunStart> OpenRun(const Recipe& recipe,
                                 const std::string& folder);

// Reports the pairs skipped; none left is an error.
absl::StatusOr<Corpus> EncodeValidation(const Recipe& recipe,
                                        const ParallelText& text,
                                        const Vocabularies& vocabularies);

Batches BatchesOf(const RunStart& start, const Recipe& recipe);

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_RUN_RUN_START_H_
