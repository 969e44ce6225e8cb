#ifndef TOKENDROP_API_RETRY_DELAY_H_
#define TOKENDROP_API_RETRY_DELAY_H_

#include "absl/status/status.h"
#include "absl/time/time.h"

// How long the caller of a QueueFull error should wait before it tries again.
namespace tokendrop {

inline constexpr absl::Duration kUsualRetryDelay = absl::Milliseconds(100);

absl::Status WithRetryDelay(absl::Status status, absl::Duration delay);

// kUsualRetryDelay if `status` was given none.
absl::Duration RetryDelayOf(const absl::Status& status);

}  // namespace tokendrop

#endif  // TOKENDROP_API_RETRY_DELAY_H_
