#ifndef TOKENDROP_BASE_ADVICE_H_
#define TOKENDROP_BASE_ADVICE_H_

#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/cord.h"

// The libraries' callers have none of our flags, so no message of theirs names
// one. An error gets to a flag in two ways, both through
// flags/console/advice.h, which only our programs use:
//
// - It names an option in backticks, as in "choose with `target_language`".
// - It carries advice for a command line apart from its message, from here.
namespace tokendrop {

inline constexpr std::string_view kAdvicePayload = "tokendrop/advice";

inline absl::Status WithAdvice(absl::Status status, std::string_view advice) {
  if (!advice.empty()) status.SetPayload(kAdvicePayload, absl::Cord(advice));
  return status;
}

}  // namespace tokendrop

#endif  // TOKENDROP_BASE_ADVICE_H_
