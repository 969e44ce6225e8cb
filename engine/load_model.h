#ifndef TOKENDROP_ENGINE_LOAD_MODEL_H_
#define TOKENDROP_ENGINE_LOAD_MODEL_H_

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/model_registry.h"

namespace tokendrop {

// Gives an entry's model with the adapter in that folder, or with none.
using WeightsLoader =
    std::function<absl::StatusOr<std::shared_ptr<const Model>>(
        const std::string& adapter)>;

// Gives `entry` with its models: one for each adapter, and the plain one if a
// direction has no adapter. Its adapters and glossaries each hold in one
// direction, and all are in the hash.
//
// `usual` is the default direction of a model that has several. With
// `usual_alone`, only the weights for that one are loaded.
absl::StatusOr<NamedModel> LoadModel(NamedModel entry, const Direction& usual,
                                     bool usual_alone,
                                     const WeightsLoader& load);

// Of the glossaries that are for all models, refuses one that fits none, or
// that would go into several languages. It loads no weights.
absl::Status CheckSharedGlossaries(const std::vector<NamedModel>& entries,
                                   const Direction& usual);

// Refuses a default direction that none of the loaded `models` has.
absl::Status CheckDefault(const std::vector<NamedModel>& models,
                          const Direction& usual);

}  // namespace tokendrop

#endif  // TOKENDROP_ENGINE_LOAD_MODEL_H_
