#ifndef TOKENDROP_PROTO_MODEL_NAMES_H_
#define TOKENDROP_PROTO_MODEL_NAMES_H_

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_join.h"
#include "core/status.h"

namespace tokendrop {

// The one of `models` that a request's `model` field means. An empty `name`
// means the only one.
template <typename Named>
absl::StatusOr<Named> FindByName(const std::vector<Named>& models,
                                 std::string_view name) {
  if (name.empty() && models.size() == 1) return models[0];
  const auto found = std::ranges::find(models, name, &Named::name);
  if (found != models.end()) return *found;
  const std::string names = absl::StrJoin(
      models, ", ",
      [](std::string* out, const Named& model) { *out += model.name; });
  if (name.empty()) return Invalid("name a model; the server has ", names);
  return absl::NotFoundError(absl::StrCat(
      "no model is named '", name.substr(0, 100), "'; the server has ", names));
}

}  // namespace tokendrop

#endif  // TOKENDROP_PROTO_MODEL_NAMES_H_
