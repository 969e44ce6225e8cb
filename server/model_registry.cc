#include "server/model_registry.h"

#include <algorithm>

#include "absl/memory/memory.h"
#include "core/os/labelled_path.h"
#include "core/unicode.h"
#include "proto/model_names.h"

namespace tokendrop {

absl::StatusOr<std::vector<NamedModel>> NameModels(
    const std::vector<std::string>& specs,
    const std::vector<std::string>& adapters,
    const std::vector<std::string>& glossaries) {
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
  return models;
}

absl::StatusOr<std::unique_ptr<ModelRegistry>> ModelRegistry::Create(
    std::vector<NamedModel> entries, Loader load) {
  for (NamedModel& entry : entries) {
    TD_ASSIGN_OR_RETURN(entry.model, load(entry));
  }
  return absl::WrapUnique(
      new ModelRegistry(std::move(entries), std::move(load)));
}

absl::StatusOr<NamedModel> ModelRegistry::Find(std::string_view name,
                                               const Direction& wanted) const {
  const absl::ReaderMutexLock lock(mutex_);
  return FindRequested(models_, name, wanted, [&](const NamedModel& entry) {
    return entry.model->IsKnownToServe(wanted);
  });
}

std::vector<NamedModel> ModelRegistry::List() const {
  const absl::MutexLock lock(mutex_);
  return models_;
}

std::vector<absl::Status> ModelRegistry::Reload(
    std::vector<NamedModel> entries) {
  std::vector<absl::Status> errors;
  for (NamedModel& entry : entries) {
    auto model = load_(entry);
    if (!model.ok()) {
      errors.push_back(About(entry.name, model.status()));
      continue;
    }
    entry.model = *std::move(model);
    // At once, so that only one model is in memory twice.
    const absl::MutexLock lock(mutex_);
    const auto old = std::ranges::find(models_, entry.name, &NamedModel::name);
    if (old != models_.end()) *old = entry;
  }
  // Names come and go together, so that a call which gives none never finds two
  // where one replaces another.
  const absl::MutexLock lock(mutex_);
  if (errors.empty()) {
    models_ = std::move(entries);
    return errors;
  }
  for (NamedModel& entry : entries) {
    if (entry.model != nullptr &&
        std::ranges::count(models_, entry.name, &NamedModel::name) == 0)
      models_.push_back(std::move(entry));
  }
  return errors;
}

}  // namespace tokendrop
