#ifndef TOKENDROP_TRAIN_DATA_TWINS_H_
#define TOKENDROP_TRAIN_DATA_TWINS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/types/span.h"

namespace tokendrop {

inline constexpr int32_t kNoTwin = -1;

// For each piece of a noisy sentence, the place of the clean sentence's piece
// that it came from: the one with which it shares most characters, in any case,
// when the two sentences are aligned.
std::vector<int32_t> FindTwins(absl::Span<const std::string> noisy,
                               absl::Span<const std::string> clean);

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_DATA_TWINS_H_
