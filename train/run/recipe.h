#ifndef TOKENDROP_TRAIN_RUN_RECIPE_H_
#define TOKENDROP_TRAIN_RUN_RECIPE_H_

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>

#include "absl/status/status.h"
#include "base/names.h"
#include "model/checkpoint/checkpoint.h"
#include "model/transformer/config.h"
#include "train/data/batches.h"
#include "train/data/text_noise.h"
#include "train/data/token_drop.h"
#include "train/data/vocabulary.h"
#include "train/learner/learner.h"
#include "train/run/validation_history.h"

namespace tokendrop {

// How the learning rate falls after the warm-up.
enum class Decay : uint8_t { kLinear, kInverseSqrt };
inline constexpr EnumNames<Decay, 2> kDecayNames{"decay",
                                                 {"linear", "inverse-sqrt"}};

// How long and how fast to train. It may change when a run resumes.
struct Schedule {
  int epochs = 10;
  int64_t max_steps = 0;  // If positive, replaces `epochs`.
  double learning_rate = 4e-3;
  int warmup_steps = 300;
  Decay decay = Decay::kLinear;

  // Training ends when so many validations in a row have not beaten the best.
  // 0 never does.
  int patience = 0;

  // For `step` from 1 to `total_steps`.
  double RateAt(int64_t step, int64_t total_steps) const;
};

// A model to go on from.
struct InitialModel {
  Checkpoint checkpoint;
  std::string hash;
  std::string name;  // Of its folder; empty if an adapter was merged in.
};

// Takes what LocateModel and LocateAdapter take.
absl::StatusOr<std::shared_ptr<const InitialModel>> LoadInitialModel(
    const std::string& model, const std::string& adapter_name = "");

// All that decides what a run learns from its data. The defaults are the tiny
// preset's.
struct Recipe {
  ModelConfig model;  // The data decide its vocabulary sizes and lengths.
  VocabularyOptions vocabulary;
  TextNoiseOptions noise;
  VarietyOptions variety;
  DropOptions drop;
  LearnerOptions learner;
  Schedule schedule;
  int batch_tokens = 1500;  // Target tokens in an update, over all ranks.
  int max_length = 256;     // Pairs with more pieces on a side are skipped.
  uint64_t seed = 1;
  Measure best_by = Measure::kBleu;  // Says which validation is the best.

  // With a rank, `init` is frozen, and the run's result is an adapter for it
  // or, with `merge`, a checkpoint of both.
  AdapterShape adapter;
  bool merge = false;

  // Multiplies the adapter in the result, not in training. Below 1 it keeps
  // most of what was learnt, and far less of the noise of the steps (Wortsman
  // et al. 2022).
  double adapter_strength = 1;

  // Replaces `model` and `vocabulary`. Null trains from scratch.
  std::shared_ptr<const InitialModel> init;
};

enum class Preset : uint8_t { kTiny, kSmall, kBase };
inline constexpr EnumNames<Preset, 3> kPresetNames{"preset",
                                                   {"tiny", "small", "base"}};

Recipe RecipeFor(Preset preset);

// Small steps that go on from a model, as LoadCheckpoint takes it.
absl::StatusOr<Recipe> FineTuningRecipe(const std::string& folder,
                                        const std::string& adapter = "");

// An adapter's rate does not depend on the model; see AdapterScales.
inline constexpr double kAdapterLearningRate = 2e-3;

// Errors name the flag.
absl::Status Validate(const Recipe& recipe);

// `recipe` with what has no effect set to 0: under DropMethod::kNone, the drop
// rates and the auxiliary losses.
Recipe Effective(Recipe recipe);

// Settings under their flags' names: all of a recipe's but its schedule, and a
// schedule's. The first leaves out those of OptionalSettings that are at their
// default.
nlohmann::ordered_json FixedSettings(const Recipe& recipe);
nlohmann::ordered_json Settings(const Schedule& schedule);

// Those that a stored run may lack, which then have their default.
nlohmann::ordered_json OptionalSettings(const Recipe& recipe);

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_RUN_RECIPE_H_
