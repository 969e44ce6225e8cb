#include "api/translator.h"

#include "absl/time/clock.h"
#include "base/status.h"
#include "base/unicode.h"

namespace tokendrop {

absl::Status CallContext::Check() const {
  if (deadline != absl::InfiniteFuture() && absl::Now() >= deadline) {
    return absl::DeadlineExceededError("the deadline passed");
  }
  if (cancelled && cancelled()) {
    return absl::CancelledError("the call was cancelled");
  }
  return absl::OkStatus();
}

absl::Status CheckCall(absl::Span<const std::string> sources,
                       const TranslateOptions& options,
                       const CallContext& call) {
  TD_RETURN_IF_ERROR(Validate(options));
  for (int64_t i = 0; i < std::ssize(sources); ++i) {
    if (IsUtf8(sources[i])) continue;
    return WithTextNumber(Invalid("text ", i + 1, " is not valid UTF-8"),
                          i + 1);
  }
  return call.Check();
}

}  // namespace tokendrop
