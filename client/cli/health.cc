#include "client/cli/health.h"

#include <grpcpp/channel.h>

#include "absl/time/clock.h"
#include "base/status.h"
#include "client/channel.h"
#include "grpc/health/v1/health.grpc.pb.h"

namespace tokendrop {

absl::Status CheckHealth(const std::string& target,
                         const ConnectionOptions& options) {
  using Response = grpc::health::v1::HealthCheckResponse;
  TD_ASSIGN_OR_RETURN(const auto channel, Channel::Create(target, options));
  grpc::health::v1::Health::Stub stub(channel->get());
  Response response;
  TD_RETURN_IF_ERROR(channel->Call(
      {.deadline = absl::Now() + absl::Seconds(5)},
      [&](auto& context) { return stub.Check(&context, {}, &response); }));
  if (response.status() == Response::SERVING) return absl::OkStatus();
  return absl::UnavailableError(absl::StrCat(
      target, " is ", Response::ServingStatus_Name(response.status())));
}

}  // namespace tokendrop
