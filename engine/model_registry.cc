#include "engine/model_registry.h"

#include <algorithm>

#include "absl/memory/memory.h"
#include "api/model_names.h"
#include "base/os/labelled_path.h"
#include "base/unicode.h"

namespace tokendrop {

absl::StatusOr<std::vector<NamedModel>> NameModels(
    const std::vector<std::string>& specs) {
  std::vector<NamedModel> models;
  for (const std::string& spec : specs) {
    const auto [label, folder] = SplitLabel(spec);
    const std::string name =
        Printable(label.empty() ? BaseName(folder) : label);
    if (std::ranges::count(models, name, &NamedModel::name) > 0) {
      return Invalid("two models are named '", name,
                     "'; tell them apart with `name`");
    }
    models.push_back({.name = name, .folder = folder});
  }
  return models;
}

absl::StatusOr<std::unique_ptr<ModelRegistry>> ModelRegistry::Create(
    std::vector<NamedModel> entries, Loader load) {
  for (NamedModel& entry : entries) {
    TD_ASSIGN_OR_RETURN(entry, load(entry));
  }
  return absl::WrapUnique(
      new ModelRegistry(std::move(entries), std::move(load)));
}

absl::StatusOr<NamedModel> ModelRegistry::Find(std::string_view name,
                                               const Direction& wanted) const {
  TD_ASSIGN_OR_RETURN(
      NamedModel found,
      FindRequested(List(), name, wanted, [](const NamedModel& entry) {
        return entry.model->Languages();
      }));
  if (found.adapted.empty()) return found;
  const ModelLanguages languages = found.model->Languages();
  TD_ASSIGN_OR_RETURN(const Direction chosen, languages.Choose(wanted));
  TD_ASSIGN_OR_RETURN(auto adapted, languages.Find(found.adapted, chosen));
  if (adapted != nullptr) found.model = std::move(adapted);
  found.adapted.clear();  // The call keeps no other weights in memory.
  return found;
}

std::vector<NamedModel> ModelRegistry::List() const {
  const absl::ReaderMutexLock lock(mutex_);
  return models_;
}

std::vector<absl::Status> ModelRegistry::Reload(
    std::vector<NamedModel> entries) {
  std::vector<absl::Status> errors;
  for (NamedModel& entry : entries) {
    absl::StatusOr<NamedModel> loaded = load_(entry);
    if (!loaded.ok()) {
      errors.push_back(About(entry.name, loaded.status()));
      continue;
    }
    entry = *std::move(loaded);
    // At once, so that only one model is in memory twice.
    const absl::MutexLock lock(mutex_);
    const auto old = std::ranges::find(models_, entry.name, &NamedModel::name);
    if (old != models_.end()) *old = entry;
  }
  // Names come and go together, so that a call which gives none always finds a
  // model where one replaces another.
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
