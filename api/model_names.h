#ifndef TOKENDROP_API_MODEL_NAMES_H_
#define TOKENDROP_API_MODEL_NAMES_H_

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_join.h"
#include "api/model_languages.h"
#include "base/status.h"
#include "base/unicode.h"

namespace tokendrop {

template <typename Named>
std::string ListNames(const std::vector<Named>& models) {
  return absl::StrJoin(models, ", ", [](std::string* out, const Named& model) {
    *out += model.name;
  });
}

// The one of `models` that a request means. An empty `name` means the first
// that is known to have the `wanted` languages, or failing that the first that
// may have them. So a model added at the end takes no caller from one that
// serves it. `languages_of(model)` gives its ModelLanguages.
template <typename Named, typename LanguagesOf>
absl::StatusOr<const Named*> FindRequested(const std::vector<Named>& models,
                                           std::string_view name,
                                           const Direction& wanted,
                                           LanguagesOf languages_of) {
  constexpr size_t kMostQuoted = 100;
  if (!name.empty()) {
    const auto found = std::ranges::find(models, name, &Named::name);
    if (found != models.end()) return &*found;
    return absl::NotFoundError(
        absl::StrCat("no model is named '", name.substr(0, kMostQuoted),
                     "'; the models are ", ListNames(models)));
  }
  if (models.size() == 1) return &models[0];
  const Named* possible = nullptr;
  const Named* undecided = nullptr;  // It can say what the request leaves open.
  for (const Named& model : models) {
    const ModelLanguages& languages = std::invoke(languages_of, model);
    if (languages.IsKnownToServe(wanted)) return &model;
    if (possible == nullptr && languages.Choose(wanted).ok()) possible = &model;
    if (undecided == nullptr && languages.ScopeOf(wanted).ok())
      undecided = &model;
  }
  if (possible != nullptr) return possible;
  if (undecided != nullptr) return undecided;
  return Invalid("no model is known to translate ",
                 Printable(DirectionName(wanted).substr(0, kMostQuoted)),
                 "; the models are ", ListNames(models));
}

}  // namespace tokendrop

#endif  // TOKENDROP_API_MODEL_NAMES_H_
