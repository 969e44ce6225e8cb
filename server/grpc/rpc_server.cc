#include "server/grpc/rpc_server.h"

#include <grpc/grpc.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/generic/callback_generic_service.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/impl/service_type.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <future>
#include <utility>

#include "absl/time/clock.h"
#include "base/os/standby_thread.h"
#include "proto/address.h"
#include "proto/pem_files.h"
#include "server/grpc/service.h"

namespace tokendrop {
namespace {

using Credentials = std::shared_ptr<grpc::ServerCredentials>;

absl::StatusOr<Credentials> CredentialsFor(const ListenOptions& options) {
  if (options.tls_certificate.empty()) return grpc::InsecureServerCredentials();
  TD_ASSIGN_OR_RETURN(const Identity identity,
                      ReadIdentity(options.tls_certificate, options.tls_key));
  grpc::SslServerCredentialsOptions tls;
  tls.pem_key_cert_pairs.push_back(
      {.private_key = identity.key, .cert_chain = identity.certificate});
  if (!options.tls_client_ca.empty()) {
    TD_ASSIGN_OR_RETURN(tls.pem_root_certs,
                        ReadCertificate(options.tls_client_ca));
    tls.client_certificate_request =
        GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY;
  }
  return grpc::SslServerCredentials(tls);
}

// Keeps peers that say nothing, or never finish a message, from holding a
// port's files or all of the memory.
void LimitPeers(grpc::ServerBuilder& builder, int64_t most_connections,
                int64_t message_bytes, absl::Duration stall_timeout) {
  const auto set_time = [&builder](const char* name, absl::Duration time) {
    builder.AddChannelArgument(
        name, static_cast<int>(absl::ToInt64Milliseconds(time)));
  };
  set_time(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS,
           std::clamp(stall_timeout, absl::Seconds(2), absl::Seconds(10)));
  set_time(GRPC_ARG_MAX_CONNECTION_IDLE_MS, absl::Minutes(2));
  builder.AddChannelArgument(GRPC_ARG_MAX_ALLOWED_INCOMING_CONNECTIONS,
                             static_cast<int>(most_connections));
  builder.SetMaxReceiveMessageSize(static_cast<int>(message_bytes));
  // gRPC unpacks a message before it checks the size, and into no quota.
  for (const auto algorithm : {GRPC_COMPRESS_DEFLATE, GRPC_COMPRESS_GZIP})
    builder.SetCompressionAlgorithmSupportStatus(algorithm, false);
  // A last resort, as gRPC then ends calls at random. Intake acts sooner, but
  // does not see the requests of health and reflection.
  constexpr int64_t kLeastBytes = 128 << 20;
  builder.SetResourceQuota(grpc::ResourceQuota().Resize(
      kLeastBytes + 2 * kMessagesArriving * message_bytes));
}

// Opens `address`, and puts the real port into it.
absl::StatusOr<std::unique_ptr<grpc::Server>> Open(
    grpc::ServerBuilder& builder, const Credentials& credentials,
    std::string_view flag, std::string& address) {
  int port = 0;
  builder.AddListeningPort(address, credentials, &port);
  // Otherwise a second server would silently share the port.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // Clients ping to notice a replica that vanished in the middle of a call.
  builder.AddChannelArgument(
      GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5000);
  std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (!server || port == 0) return CannotListen(flag, address);
  address = WithPort(address, port);
  return server;
}

class GrpcServer final : public RpcServer {
 public:
  explicit GrpcServer(ListenOptions options) : bound_(std::move(options)) {}

  absl::Status OpenPorts(Api& api) {
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    service_ = NewTranslationService(api, running_);
    grpc::ServerBuilder builder;
    builder.RegisterService(service_.get());
    const absl::Duration stall_timeout = api.options().stall_timeout;
    LimitPeers(builder, bound_.most_connections,
               api.options().limits.message_mib.most << 20, stall_timeout);
    if (bound_.max_connection_age > 0) {
      builder.AddChannelArgument(
          GRPC_ARG_MAX_CONNECTION_AGE_MS,
          static_cast<int>(std::ceil(1000 * bound_.max_connection_age)));
    }
    TD_ASSIGN_OR_RETURN(const Credentials credentials, CredentialsFor(bound_));
    TD_ASSIGN_OR_RETURN(servers_.emplace_back(),
                        Open(builder, credentials, "--listen", bound_.address));
    if (!bound_.health_address.empty()) {
      grpc::ServerBuilder health;
      health.RegisterCallbackGenericService(&unimplemented_);
      LimitPeers(health, bound_.most_health_connections, /*message_bytes=*/4096,
                 stall_timeout);
      TD_ASSIGN_OR_RETURN(servers_.emplace_back(),
                          Open(health, grpc::InsecureServerCredentials(),
                               "--health-listen", bound_.health_address));
    }
    for (const auto& server : servers_) {
      server->GetHealthCheckService()->SetServingStatus(
          "tokendrop.v1.TranslationService", true);
    }
    return absl::OkStatus();
  }

  const ListenOptions& bound() const override { return bound_; }

  void Shutdown(absl::Duration delay, absl::Duration grace) override {
    for (const auto& server : servers_) {
      server->GetHealthCheckService()->SetServingStatus(false);
    }
    absl::SleepFor(delay);
    grpc::Server& main = *servers_[0];
    const std::future<void> stopped = stopper_.Run(
        [&] { main.Shutdown(absl::ToChronoTime(absl::Now() + grace)); });
    // Requests that were on their way get a moment to arrive.
    constexpr int kQuietRounds = 25;
    for (int quiet = 0; stopped.wait_for(std::chrono::milliseconds(20)) !=
                        std::future_status::ready;) {
      quiet = running_ > 0 ? 0 : quiet + 1;
      if (quiet == kQuietRounds) grpc_server_cancel_all_calls(main.c_server());
    }
    // Nothing is lost on the health port.
    if (servers_.size() > 1)
      servers_[1]->Shutdown(absl::ToChronoTime(absl::Now()));
  }

 private:
  ListenOptions bound_;
  std::atomic<int> running_ = 0;
  std::unique_ptr<grpc::Service> service_;
  grpc::CallbackGenericService unimplemented_;
  std::vector<std::unique_ptr<grpc::Server>> servers_;
  StandbyThread stopper_;
};

}  // namespace

absl::Status Validate(const ListenOptions& options) {
  TD_RETURN_IF_ERROR(CheckAddress("--listen", options.address));
  TD_RETURN_IF_ERROR(
      CheckRange("--max-connection-age", options.max_connection_age, 0.0, 1e6));
  if (!options.health_address.empty()) {
    TD_RETURN_IF_ERROR(CheckAddress("--health-listen", options.health_address));
  }
  return CredentialsFor(options).status();
}

absl::StatusOr<std::unique_ptr<RpcServer>> RpcServer::Start(
    const ListenOptions& options, Api& api) {
  auto server = std::make_unique<GrpcServer>(options);
  TD_RETURN_IF_ERROR(server->OpenPorts(api));
  return server;
}

}  // namespace tokendrop
