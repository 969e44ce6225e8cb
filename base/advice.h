#ifndef TOKENDROP_BASE_ADVICE_H_
#define TOKENDROP_BASE_ADVICE_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"

// The installed library's callers have none of our flags. So its errors carry
// what to do on a command line apart from their message, and only our programs
// print that.
namespace tokendrop {

inline constexpr std::string_view kAdvicePayload = "tokendrop/advice";

inline absl::Status WithAdvice(absl::Status status, std::string_view advice) {
  if (!advice.empty()) status.SetPayload(kAdvicePayload, absl::Cord(advice));
  return status;
}

inline std::string MessageWithAdvice(const absl::Status& status) {
  const auto advice = status.GetPayload(kAdvicePayload);
  return advice ? absl::StrCat(status.message(), "; ", std::string(*advice))
                : std::string(status.message());
}

}  // namespace tokendrop

#endif  // TOKENDROP_BASE_ADVICE_H_
