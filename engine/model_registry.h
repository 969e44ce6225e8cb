#ifndef TOKENDROP_ENGINE_MODEL_REGISTRY_H_
#define TOKENDROP_ENGINE_MODEL_REGISTRY_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "model/model.h"

namespace tokendrop {

struct GlossaryFile {
  std::string path;
  std::optional<Direction> direction;  // Without one, the model's default.
  bool is_for_all = false;             // Then a model's own goes before it.
};

struct NamedModel {
  std::string name;
  std::string folder;
  std::vector<std::string> adapters;  // Folders.
  std::vector<GlossaryFile> glossaries;

  // Once it is loaded. All of these have one hash and the same languages.
  std::shared_ptr<const Model> model;  // Wherever none of `adapted` holds.
  std::vector<Scoped<Model>> adapted;
};

// Each of `specs` is [NAME=]DIR, and a name defaults to the folder's.
absl::StatusOr<std::vector<NamedModel>> NameModels(
    const std::vector<std::string>& specs);

// The models being served, by name. Thread-safe.
class ModelRegistry {
 public:
  // Gives `entry` with its models loaded and warmed up.
  using Loader = std::function<absl::StatusOr<NamedModel>(NamedModel entry)>;

  // `entries` have no models yet.
  static absl::StatusOr<std::unique_ptr<ModelRegistry>> Create(
      std::vector<NamedModel> entries, Loader load);

  // As FindRequested. The result's `model` has the adapter of the direction. A
  // name is never taken for a path.
  absl::StatusOr<NamedModel> Find(std::string_view name,
                                  const Direction& wanted) const;

  std::vector<NamedModel> List() const;

  // Loads `entries`, and serves them in place of the present models. Calls
  // under way finish on the old weights. Returns an error for each that fails
  // to load; then its name keeps its old model, and no other is removed. For
  // one thread at a time.
  std::vector<absl::Status> Reload(std::vector<NamedModel> entries);

 private:
  ModelRegistry(std::vector<NamedModel> models, Loader load)
      : load_(std::move(load)), models_(std::move(models)) {}

  const Loader load_;
  mutable absl::Mutex mutex_;
  std::vector<NamedModel> models_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace tokendrop

#endif  // TOKENDROP_ENGINE_MODEL_REGISTRY_H_
