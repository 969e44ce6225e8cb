#include "api/retry_delay.h"

#include <string>
#include <string_view>

#include "absl/strings/cord.h"

namespace tokendrop {
namespace {

constexpr std::string_view kRetryDelay = "tokendrop/retry-delay";

}  // namespace

absl::Status WithRetryDelay(absl::Status status, absl::Duration delay) {
  if (delay != RetryDelayOf(status))
    status.SetPayload(kRetryDelay, absl::Cord(absl::FormatDuration(delay)));
  return status;
}

absl::Duration RetryDelayOf(const absl::Status& status) {
  const std::string text(status.GetPayload(kRetryDelay).value_or(absl::Cord()));
  absl::Duration delay;
  return absl::ParseDuration(text, &delay) ? delay : kUsualRetryDelay;
}

}  // namespace tokendrop
