#ifndef TOKENDROP_TRAIN_RECIPE_FLAGS_H_
#define TOKENDROP_TRAIN_RECIPE_FLAGS_H_

#include <functional>

#include "core/command_line.h"
#include "train/recipe.h"

namespace tokendrop {

// Adds --preset and a flag for each setting of a recipe. After parsing, the
// result gives the preset with the flags that were set laid over it.
std::function<Recipe()> AddRecipeFlags(CLI::App& app);

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_RECIPE_FLAGS_H_
