#ifndef TOKENDROP_API_MODEL_LANGUAGES_H_
#define TOKENDROP_API_MODEL_LANGUAGES_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "api/direction.h"

namespace tokendrop {

// What holds only in one direction of a model, as an adapter or a glossary.
template <typename T>
struct Scoped {
  Direction scope;  // From ModelLanguages::ScopeOf.
  std::shared_ptr<const T> value;
};

// What a model translates. The server and its clients both decide by this, so
// they agree on each call's direction.
struct ModelLanguages {
  // Those that it can be told, or none if it has only one.
  std::vector<Direction> directions;

  // Its own direction, or else the default one. What is unknown is empty.
  Direction usual;

  // Whether a text may name its own target, with a tag such as ">>fra<<".
  bool reads_tags = false;

  // The direction of a call that asks for `wanted`, in the model's own codes.
  // Where the model names no language or only a group, the call's stands. The
  // target stays empty if that is left to the texts' tags. Asking for the
  // result gives it again. For kAutoLanguage, it is the direction of a text
  // whose language cannot be told: the usual source, or else English.
  //
  // Refuses a direction that the model lacks, and a choice that is left open.
  absl::StatusOr<Direction> Choose(Direction wanted) const;

  // Whether Choose would agree, and not for want of knowing better: the model
  // names the languages, and no other region.
  bool IsKnownToServe(const Direction& wanted) const;

  // Identifies the results in `chosen` of the model whose hash is `hash`.
  std::string HashFor(const Direction& chosen, const std::string& hash) const;

  // `given` in the model's own codes. What it leaves open stays open, unless
  // the model has no choice there. Refuses a direction that the model lacks.
  absl::StatusOr<Direction> ScopeOf(const Direction& given) const;

  // The narrowest of `scopes` that holds in `chosen`, if any does. It is an
  // error if that depends on a language which the call did not name.
  absl::StatusOr<std::optional<size_t>> FindScope(
      absl::Span<const Direction> scopes, const Direction& chosen) const;

  // The value with that scope, or null.
  template <typename T>
  absl::StatusOr<std::shared_ptr<const T>> Find(
      const std::vector<Scoped<T>>& all, const Direction& chosen) const {
    std::vector<Direction> scopes;
    scopes.reserve(all.size());
    for (const Scoped<T>& one : all) scopes.push_back(one.scope);
    const absl::StatusOr<std::optional<size_t>> found =
        FindScope(scopes, chosen);
    if (!found.ok()) return found.status();
    const std::optional<size_t> index = *found;
    return index ? all[*index].value : nullptr;
  }
};

// Refuses a text whose languages, as its file names them, are not those that
// `model` translates. Scripts are not compared, as few files name them.
absl::Status CheckTextLanguages(const Direction& model, const Direction& text);

}  // namespace tokendrop

#endif  // TOKENDROP_API_MODEL_LANGUAGES_H_
