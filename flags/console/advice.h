#ifndef TOKENDROP_FLAGS_CONSOLE_ADVICE_H_
#define TOKENDROP_FLAGS_CONSOLE_ADVICE_H_

#include <string>

#include "absl/status/status.h"

namespace tokendrop {

// An error as a program prints it: with a flag in place of each option that the
// message names in backticks, and then any advice. See base/advice.h.
std::string MessageWithAdvice(const absl::Status& status);

}  // namespace tokendrop

#endif  // TOKENDROP_FLAGS_CONSOLE_ADVICE_H_
