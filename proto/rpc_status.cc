#include "proto/rpc_status.h"

#include <string>

#include "api/translator.h"
#include "base/unicode.h"
#include "tokendrop/internal/v1/status_details.pb.h"

namespace tokendrop {
namespace {

constexpr std::string_view kRetryInfo =
    "type.googleapis.com/google.rpc.RetryInfo";

}  // namespace

grpc::Status ToGrpc(const absl::Status& status) {
  if (status.ok()) return grpc::Status::OK;
  const auto code = static_cast<grpc::StatusCode>(status.code());
  // A message may quote the request, and clients refuse large metadata.
  const std::string message = Printable(status.message().substr(0, 1000));
  if (!IsQueueFull(status)) return {code, message};

  internal::v1::RetryInfo retry;
  retry.mutable_retry_delay()->set_nanos(100'000'000);
  internal::v1::RichStatus rich;
  rich.set_code(code);
  rich.set_message(message);
  google::protobuf::Any& detail = *rich.add_details();
  detail.set_type_url(kRetryInfo);
  detail.set_value(retry.SerializeAsString());
  return {code, message, rich.SerializeAsString()};
}

absl::Status FromGrpc(const grpc::Status& status) {
  internal::v1::RichStatus rich;
  if (rich.ParseFromString(status.error_details())) {
    for (const google::protobuf::Any& detail : rich.details()) {
      if (detail.type_url() == kRetryInfo) {
        return QueueFull(status.error_message());
      }
    }
  }
  return {static_cast<absl::StatusCode>(status.error_code()),
          status.error_message()};
}

}  // namespace tokendrop
