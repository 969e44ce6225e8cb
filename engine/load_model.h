#ifndef TOKENDROP_ENGINE_LOAD_MODEL_H_
#define TOKENDROP_ENGINE_LOAD_MODEL_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/engine_options.h"
#include "model/model.h"

namespace tokendrop {

// All of its models have one hash and the same languages.
struct LoadedModel : ModelSpec {
  std::shared_ptr<const Model> model;  // Wherever none of `adapted` holds.
  std::vector<Scoped<Model>> adapted;

  const ModelLanguages& languages() const { return model->languages; }

  // The model with the adapter of that direction, if it has one.
  absl::StatusOr<std::shared_ptr<const Model>> For(
      const Direction& wanted) const;
};

// Gives `spec` with its models: one for each adapter, and the plain one if a
// direction has no adapter. Its adapters and glossaries each hold in one
// direction, and all are in the hash.
absl::StatusOr<LoadedModel> LoadModel(const ModelSpec& spec, Device device,
                                      const EngineOptions& options);

// Gives each spec its name, which must differ from the others'. Of the
// glossaries that are for all models, refuses one that fits none, or that would
// go into several languages. It loads no weights.
absl::Status NameAndCheck(std::vector<ModelSpec>& specs,
                          const Direction& usual);

// Refuses a default direction that none of the loaded `models` has.
absl::Status CheckDefault(const std::vector<LoadedModel>& models,
                          const Direction& usual);

}  // namespace tokendrop

#endif  // TOKENDROP_ENGINE_LOAD_MODEL_H_
