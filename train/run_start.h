#ifndef TOKENDROP_TRAIN_RUN_START_H_
#define TOKENDROP_TRAIN_RUN_START_H_

#include <string>

#include "absl/status/statusor.h"
#include "train/corpus.h"
#include "train/recipe.h"
#include "train/training_state.h"

namespace tokendrop {

struct RunStart {
  TrainingState state;
  Corpus corpus;
};

// Resumes the run saved in `folder`, or begins one by learning its vocabulary.
// Refuses a folder that holds another run or a checkpoint with no training
// state, naming what differs. Writes nothing.
absl::StatusOr<RunStart> StartRun(const Recipe& recipe,
                                  const ParallelText& text,
                                  const std::string& folder);

// Encodes `text` and reports the pairs skipped; none left is an error.
// `purpose` is "training" or "validation".
absl::StatusOr<Corpus> EncodeCorpus(const ParallelText& text,
                                    const Vocabularies& vocabularies,
                                    int max_length, std::string_view purpose);

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_RUN_START_H_
