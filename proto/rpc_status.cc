#include "proto/rpc_status.h"

#include <string>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "api/errors.h"
#include "api/retry_delay.h"
#include "base/unicode.h"
#include "tokendrop/internal/v1/status_details.pb.h"

namespace tokendrop {
namespace {

constexpr std::string_view kRetryInfo =
    "type.googleapis.com/google.rpc.RetryInfo";
constexpr std::string_view kErrorInfo =
    "type.googleapis.com/google.rpc.ErrorInfo";
constexpr std::string_view kTooMuchAtOnce = "TOO_MUCH_AT_ONCE";

}  // namespace

grpc::Status ToGrpc(const absl::Status& status) {
  if (status.ok()) return grpc::Status::OK;
  const auto code = static_cast<grpc::StatusCode>(status.code());
  // A message may quote the request, and clients refuse large metadata.
  const std::string message = Printable(status.message().substr(0, 1000));
  const auto with = [&](std::string_view type, const auto& detail) {
    internal::v1::RichStatus rich;
    rich.set_code(code);
    rich.set_message(message);
    google::protobuf::Any& any = *rich.add_details();
    any.set_type_url(type);
    any.set_value(detail.SerializeAsString());
    return grpc::Status(code, message, rich.SerializeAsString());
  };
  if (IsQueueFull(status)) {
    internal::v1::RetryInfo retry;
    const timespec delay = absl::ToTimespec(RetryDelayOf(status));
    retry.mutable_retry_delay()->set_seconds(delay.tv_sec);
    retry.mutable_retry_delay()->set_nanos(static_cast<int32_t>(delay.tv_nsec));
    return with(kRetryInfo, retry);
  }
  const std::optional<int64_t> text = TextNumberOf(status);
  if (!text && !IsTooMuchAtOnce(status)) return {code, message};
  internal::v1::ErrorInfo info;
  info.set_domain("tokendrop");
  info.set_reason(text ? "BAD_TEXT" : kTooMuchAtOnce);
  if (text) (*info.mutable_metadata())["text"] = absl::StrCat(*text);
  return with(kErrorInfo, info);
}

absl::Status FromGrpc(const grpc::Status& status) {
  absl::Status plain(static_cast<absl::StatusCode>(status.error_code()),
                     status.error_message());
  internal::v1::RichStatus rich;
  if (!rich.ParseFromString(status.error_details())) return plain;
  for (const google::protobuf::Any& detail : rich.details()) {
    if (internal::v1::RetryInfo retry; detail.type_url() == kRetryInfo &&
                                       retry.ParseFromString(detail.value())) {
      const google::protobuf::Duration& delay = retry.retry_delay();
      return WithRetryDelay(
          QueueFull(plain.message()),
          absl::Seconds(delay.seconds()) + absl::Nanoseconds(delay.nanos()));
    }
    internal::v1::ErrorInfo info;
    if (detail.type_url() != kErrorInfo ||
        !info.ParseFromString(detail.value()))
      continue;
    if (info.reason() == kTooMuchAtOnce) return TooMuchAtOnce(plain.message());
    if (int text = 0;
        absl::SimpleAtoi((*info.mutable_metadata())["text"], &text))
      return WithTextNumber(plain, text);
  }
  return plain;
}

}  // namespace tokendrop
