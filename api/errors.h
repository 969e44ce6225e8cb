#ifndef TOKENDROP_API_ERRORS_H_
#define TOKENDROP_API_ERRORS_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/status.h"

// The errors that a caller acts on. Each is known by a payload, and never by
// its words. proto/rpc_status.h carries them over the wire.
namespace tokendrop {

// The ResourceExhausted error that is worth retrying.
absl::Status QueueFull(std::string_view message);
bool IsQueueFull(const absl::Status& status);

// The InvalidArgument error of a call that may succeed in smaller parts.
absl::Status TooMuchAtOnce(std::string_view message);
bool IsTooMuchAtOnce(const absl::Status& status);

// Marks an error whose message starts with "text NUMBER", counting from 1.
absl::Status WithTextNumber(absl::Status status, int64_t number);
std::optional<int64_t> TextNumberOf(const absl::Status& status);

// For a call that was one part of some work. With 500 texts `before` it and the
// `unit` "line", "text 3" becomes "line 503". Other errors stay as they are.
absl::Status Renumber(const absl::Status& status, int64_t before,
                      std::string_view unit = "text");

}  // namespace tokendrop

#endif  // TOKENDROP_API_ERRORS_H_
