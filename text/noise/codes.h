#ifndef TOKENDROP_TEXT_NOISE_CODES_H_
#define TOKENDROP_TEXT_NOISE_CODES_H_

#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "api/options.h"
#include "base/segmentation.h"
#include "text/spans.h"

namespace tokendrop {

// Where `text` has the codes and escapes of its markup, in order. None if it is
// malformed.
std::vector<Span> FindCodes(std::string_view text, Markup markup);

// `all` without the units that overlap `codes`.
TextUnits UnitsOutside(absl::Span<const Span> codes, TextUnits all);

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_NOISE_CODES_H_
