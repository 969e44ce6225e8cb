#ifndef TOKENDROP_TRAIN_HARDEN_HARDEN_H_
#define TOKENDROP_TRAIN_HARDEN_HARDEN_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "train/harden/adapter_verdict.h"
#include "train/run/trainer.h"

namespace tokendrop {

// The defaults of hardening, with no model yet.
Recipe HardeningRecipe();

// The same for learning from a better model, which takes a larger adapter.
Recipe TaughtRecipe();

struct HardeningOptions {
  // For all of it, from `start` on and with the time of earlier tries. The
  // recipe's `max_steps`, if positive, replaces it.
  double minutes = 15;
  absl::Time start;

  int held_out = 150;  // The most lines that are watched.

  // The BLEU that clean text may lose against references, for a gain in noise.
  double max_regression = 2;

  // Where `recipe.init` came from.
  std::string model_folder;

  // A better model, whose translations stand in for missing targets. May be
  // empty.
  std::string teacher_folder;

  // For the labels and the training state. Empty is one beside the output.
  std::string work_folder;
};

// Teaches an adapter to translate noisy text as `recipe.init` translates the
// clean text, or resumes that, and gives the verdict on it. Unless that is
// kFail, the run's output folder gets the result, and none of the text.
//
// The targets of either part of `data` may be empty, and the teacher's or the
// model's own translations then stand in. Without validation sources, some of
// the others are held out.
absl::StatusOr<AdapterVerdict> Harden(Recipe recipe, TrainingData data,
                                      const HardeningOptions& options,
                                      RunOptions run);

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_HARDEN_HARDEN_H_
