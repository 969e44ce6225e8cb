#ifndef TOKENDROP_BASE_DETECT_LANGUAGE_H_
#define TOKENDROP_BASE_DETECT_LANGUAGE_H_

#include <string>
#include <string_view>

#include "absl/types/span.h"

namespace tokendrop {

// The common code of the language that `lines` are plainly in, if that is not
// `expected`. It is empty when they may well be in `expected`: when they are
// too short to tell, mixed, or in a close relative of it, and when the detector
// does not know `expected`. Lines from all over the text are read, up to a
// bound. Thread-safe.
std::string OtherLanguageOf(absl::Span<const std::string> lines,
                            std::string_view expected);

}  // namespace tokendrop

#endif  // TOKENDROP_BASE_DETECT_LANGUAGE_H_
