#ifndef TOKENDROP_PROTO_MODEL_NAMES_H_
#define TOKENDROP_PROTO_MODEL_NAMES_H_

#include <algorithm>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_join.h"
#include "core/direction.h"
#include "core/status.h"

namespace tokendrop {

template <typename Named>
std::string ListNames(const std::vector<Named>& models) {
  return absl::StrJoin(models, ", ", [](std::string* out, const Named& model) {
    *out += model.name;
  });
}

// The one of `models` that a request means. An empty `name` means the only one,
// or else the only one for which `serves(model)` says that it has the `wanted`
// languages.
template <typename Named, typename Serves>
absl::StatusOr<Named> FindRequested(const std::vector<Named>& models,
                                    std::string_view name,
                                    const Direction& wanted, Serves serves) {
  constexpr size_t kMostQuoted = 100;
  if (!name.empty()) {
    const auto found = std::ranges::find(models, name, &Named::name);
    if (found != models.end()) return *found;
    return absl::NotFoundError(
        absl::StrCat("no model is named '", name.substr(0, kMostQuoted),
                     "'; the server has ", ListNames(models)));
  }
  if (models.size() == 1) return models[0];
  if (wanted == Direction())
    return Invalid("name a model; the server has ", ListNames(models));
  std::vector<Named> able;
  std::ranges::copy_if(models, std::back_inserter(able), serves);
  if (able.size() == 1) return able[0];
  if (able.empty())
    return Invalid("no model is known to translate ",
                   DirectionName(wanted).substr(0, kMostQuoted),
                   "; the server has ", ListNames(models));
  return Invalid("name a model; several have these languages: ",
                 ListNames(able));
}

}  // namespace tokendrop

#endif  // TOKENDROP_PROTO_MODEL_NAMES_H_
