#include "api/translator.h"

#include "absl/strings/cord.h"
#include "absl/time/clock.h"
#include "base/status.h"
#include "base/unicode.h"

namespace tokendrop {
namespace {

constexpr std::string_view kQueueFullPayload = "tokendrop/queue-full";

}  // namespace

absl::Status QueueFull(std::string_view message) {
  absl::Status status = absl::ResourceExhaustedError(message);
  status.SetPayload(kQueueFullPayload, absl::Cord());
  return status;
}

bool IsQueueFull(const absl::Status& status) {
  return status.GetPayload(kQueueFullPayload).has_value();
}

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
  for (size_t i = 0; i < sources.size(); ++i) {
    if (!IsUtf8(sources[i])) {
      return Invalid("text ", i + 1, " is not valid UTF-8");
    }
  }
  return call.Check();
}

}  // namespace tokendrop
