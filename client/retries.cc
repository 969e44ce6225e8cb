#include "client/retries.h"

#include <algorithm>
#include <array>

#include "absl/strings/match.h"
#include "api/errors.h"
#include "api/retry_delay.h"

namespace tokendrop {

bool FellSilent(const absl::Status& status) {
  return std::ranges::any_of(
      std::array{"ping timeout", "keepalive", "timed out", "deadline exceeded"},
      [&](const char* words) {
        return absl::StrContainsIgnoreCase(status.message(), words);
      });
}

absl::Duration Patience(absl::Duration retry_for) {
  return std::clamp(retry_for / 2, absl::Seconds(5), absl::Seconds(20));
}

std::optional<absl::Duration> Retries::PauseAfter(const absl::Status& error,
                                                  bool has_answered,
                                                  absl::Time now,
                                                  double chance) {
  const bool is_quick = quick_tries_ > 0;
  if (is_quick) --quick_tries_;
  absl::Duration pause = backoff_;
  backoff_ = std::min(2 * backoff_, absl::Milliseconds(500));
  if (IsQueueFull(error)) {
    give_up_ = absl::InfiniteFuture();
    const absl::Duration asked = RetryDelayOf(error);
    if (now + asked >= deadline_) return std::nullopt;
    if (!is_quick) pause = std::max(pause, asked);
  } else {
    // A replica that shuts down cancels the calls that it cannot finish.
    if (!absl::IsUnavailable(error) && !absl::IsCancelled(error))
      return std::nullopt;
    const bool fell_silent = FellSilent(error);
    const absl::Time gone = fell_silent ? now - Patience(retry_for_) : now;
    give_up_ = std::min(give_up_, gone + retry_for_);
    if (now >= give_up_ || (!has_answered && (fell_silent || !is_quick)))
      return std::nullopt;
  }
  pause *= 1 + chance / 2;
  if (now + pause >= deadline_) return std::nullopt;
  return pause;
}

}  // namespace tokendrop
