#include "server/model_registry.h"

#include <algorithm>

#include "absl/memory/memory.h"
#include "core/os/labelled_path.h"
#include "core/unicode.h"
#include "proto/model_names.h"

namespace tokendrop {

absl::StatusOr<std::unique_ptr<ModelRegistry>> ModelRegistry::Create(
    const std::vector<std::string>& specs,
    const std::vector<std::string>& adapters,
    const std::vector<std::string>& glossaries, Loader load) {
  std::vector<NamedModel> models;
  for (const std::string& spec : specs) {
    const auto [label, folder] = SplitLabel(spec);
    const std::string name =
        Printable(label.empty() ? BaseName(folder) : label);
    if (std::ranges::count(models, name, &NamedModel::name) > 0) {
      return Invalid("two models are named '", name,
                     "'; tell them apart with --model NAME=DIR");
    }
    models.push_back({.name = name,
                      .folder = folder,
                      .adapter = adapters[models.size()],
                      .glossary = glossaries[models.size()]});
  }
  for (NamedModel& entry : models) {
    TD_ASSIGN_OR_RETURN(entry.model, load(entry));
  }
  return absl::WrapUnique(
      new ModelRegistry(std::move(models), std::move(load)));
}

absl::StatusOr<NamedModel> ModelRegistry::Find(std::string_view name) const {
  const absl::MutexLock lock(mutex_);
  return FindByName(models_, name);
}

std::vector<NamedModel> ModelRegistry::List() const {
  const absl::MutexLock lock(mutex_);
  return models_;
}

std::vector<absl::Status> ModelRegistry::Reload() {
  std::vector<absl::Status> errors;
  const std::vector<NamedModel> current = List();
  for (size_t i = 0; i < current.size(); ++i) {
    auto model = load_(current[i]);
    if (!model.ok()) {
      errors.push_back(About(current[i].name, model.status()));
      continue;
    }
    const absl::MutexLock lock(mutex_);
    models_[i].model = *std::move(model);
  }
  return errors;
}

}  // namespace tokendrop
