#ifndef TOKENDROP_API_DIRECTION_H_
#define TOKENDROP_API_DIRECTION_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/types/span.h"

namespace tokendrop {

// From one language into another. In a wish, an empty language is left open. In
// what a model offers, it stands for any language.
struct Direction {
  std::string source;
  std::string target;

  bool operator==(const Direction&) const = default;
};

// As the source of a wish: each text's language is detected, and chooses its
// model.
inline constexpr std::string_view kAutoLanguage = "auto";

// "en-de", or "any-de".
std::string DirectionName(const Direction& direction);

// Identifies a model in one of its directions, as their results must not mix.
inline std::string HashIn(const Direction& direction, const std::string& hash) {
  return hash + "-" + DirectionName(direction);
}

// Whether `offered` serves `wanted`, where "de", "de-AT" and "German" are
// alike.
bool Serves(const Direction& offered, const Direction& wanted);

// The one direction in `offered` that serves `wanted`. If several do, `usual`
// fills what `wanted` leaves open. An error lists those on offer.
//
// A model such as NLLB offers halves, as "en-any" and "any-de". One of each
// kind is chosen, and the two are joined.
absl::StatusOr<Direction> ChooseDirection(absl::Span<const Direction> offered,
                                          const Direction& wanted,
                                          const Direction& usual = {});

}  // namespace tokendrop

#endif  // TOKENDROP_API_DIRECTION_H_
