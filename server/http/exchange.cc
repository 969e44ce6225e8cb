#include "server/http/exchange.h"

#include "api/retry_delay.h"
#include "base/json_fields.h"

namespace tokendrop::http {
namespace {

int HttpStatus(absl::StatusCode code) {
  using enum absl::StatusCode;
  switch (code) {
    case kInvalidArgument:
    case kFailedPrecondition:
      return 400;
    case kUnauthenticated:
      return 401;
    case kPermissionDenied:
      return 403;
    case kNotFound:
      return 404;
    case kDeadlineExceeded:
      return 408;
    case kOutOfRange:
      return 413;
    case kResourceExhausted:
      return 429;
    case kCancelled:  // A peer that can still read it was cut off by a
                      // shutdown.
    case kUnavailable:
      return 503;
    default:
      return 500;
  }
}

}  // namespace

Response ErrorResponse(const absl::Status& status) {
  constexpr size_t kMostBytes = 1000;  // A message may quote the request.
  Response response{
      .status = HttpStatus(status.code()),
      .body = DumpJson({{"error", status.message().substr(0, kMostBytes)},
                        {"code", absl::StatusCodeToString(status.code())}}) +
              "\n"};
  if (absl::IsResourceExhausted(status)) {
    response.headers["Retry-After"] = absl::StrCat(absl::ToInt64Seconds(
        absl::Ceil(RetryDelayOf(status), absl::Seconds(1))));
  }
  return response;
}

}  // namespace tokendrop::http
