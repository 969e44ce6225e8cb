#ifndef TOKENDROP_FLAGS_CONSOLE_ADVICE_H_
#define TOKENDROP_FLAGS_CONSOLE_ADVICE_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace tokendrop {

// Puts a flag in place of each option that `message` names in backticks.
std::string WithFlags(std::string_view message);

// An error as a program prints it: with flags, and then any advice. See
// base/advice.h.
std::string MessageWithAdvice(const absl::Status& status);

}  // namespace tokendrop

#endif  // TOKENDROP_FLAGS_CONSOLE_ADVICE_H_
