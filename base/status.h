#ifndef TOKENDROP_BASE_STATUS_H_
#define TOKENDROP_BASE_STATUS_H_

#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

#define TD_RETURN_IF_ERROR(expression)                            \
  do {                                                            \
    if (absl::Status td_status = (expression); !td_status.ok()) { \
      return td_status;                                           \
    }                                                             \
  } while (false)

#define TD_CONCAT_TOKENS(a, b) a##b
#define TD_CONCAT(a, b) TD_CONCAT_TOKENS(a, b)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define TD_ASSIGN_OR_RETURN_AS(result, target, ...)    \
  auto result = (__VA_ARGS__);                         \
  if (!result.ok()) return std::move(result).status(); \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

// Evaluates to an absl::StatusOr; returns its error or assigns its value.
#define TD_ASSIGN_OR_RETURN(target, ...) \
  TD_ASSIGN_OR_RETURN_AS(TD_CONCAT(td_result_, __LINE__), target, __VA_ARGS__)

namespace tokendrop {

// An InvalidArgument whose message is the concatenation of `parts`.
template <typename... Parts>
absl::Status Invalid(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

// Puts "`subject`: " in front of an error's message.
inline absl::Status About(std::string_view subject,
                          const absl::Status& status) {
  if (status.ok()) return status;
  absl::Status result(status.code(),
                      absl::StrCat(subject, ": ", status.message()));
  status.ForEachPayload(
      [&result](std::string_view type, const absl::Cord& payload) {
        result.SetPayload(type, payload);
      });
  return result;
}

template <typename T>
absl::StatusOr<T> About(std::string_view subject, absl::StatusOr<T> result) {
  if (result.ok()) return result;
  return About(subject, result.status());
}

// Checks that low <= value <= high, which NaN never is.
template <typename T>
absl::Status CheckRange(std::string_view name, T value, T low, T high) {
  if (value >= low && value <= high) return absl::OkStatus();
  return Invalid(name, " must be between ", low, " and ", high, ", got ",
                 value);
}

}  // namespace tokendrop

#endif  // TOKENDROP_BASE_STATUS_H_
