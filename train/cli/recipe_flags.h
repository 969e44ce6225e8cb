#ifndef TOKENDROP_TRAIN_CLI_RECIPE_FLAGS_H_
#define TOKENDROP_TRAIN_CLI_RECIPE_FLAGS_H_

#include <functional>

#include "flags/command_line.h"
#include "train/run/recipe.h"

namespace tokendrop {

// Adds --preset, --init and a flag for each setting of a recipe. After parsing,
// the result gives the defaults of the preset or of fine-tuning with the flags
// that were set laid over it.
std::function<absl::StatusOr<Recipe>()> AddRecipeFlags(CLI::App& app);

// Adds only the flags that harden shares with it, bound to `recipe`. After
// parsing, the result completes the recipe's noise.
std::function<absl::Status()> AddSharedRecipeFlags(CLI::App& app,
                                                   Recipe& recipe);

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_CLI_RECIPE_FLAGS_H_
