#ifndef TOKENDROP_ENGINE_JOIN_PARTS_H_
#define TOKENDROP_ENGINE_JOIN_PARTS_H_

#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "api/translator.h"

namespace tokendrop {

struct TranslatedPart {
  std::string_view gap_before;
  std::vector<Alternative> translations;  // At least one; the best is first.
};

// The best `count` ways to join one translation of each part, the best first.
// Each has the mean of its parts' scores, or 0 if there are none.
std::vector<Alternative> JoinParts(absl::Span<const TranslatedPart> parts,
                                   std::string_view gap_after, size_t count);

}  // namespace tokendrop

#endif  // TOKENDROP_ENGINE_JOIN_PARTS_H_
