#ifndef TOKENDROP_SERVER_CLI_SERVE_H_
#define TOKENDROP_SERVER_CLI_SERVE_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "server/api.h"
#include "server/grpc/rpc_server.h"
#include "server/http/listener.h"

namespace tokendrop {

struct ServeOptions {
  std::vector<ModelSpec> models;
  std::function<absl::StatusOr<std::vector<ModelSpec>>()> read_models_again;
  EngineOptions engine{.queue = {.max_queued = 20'000}};
  double max_wait = 1;  // Seconds; see QueueLimits.
  ListenOptions listen;
  std::string http_address;  // Empty for none.
  std::vector<std::string> origins;
  int64_t max_http_connections = http::ListenerOptions().most_connections;
  std::string metrics_address;
  std::string token_file;
  Limits limits;
  double shutdown_delay = 1;   // Seconds; see RpcServer::Shutdown.
  double shutdown_grace = 25;  // Within Kubernetes' default of 30.
  double stall_timeout = absl::ToDoubleSeconds(ApiOptions().stall_timeout);
  double download_timeout =
      absl::ToDoubleSeconds(ApiOptions().download_timeout);
  bool log_requests = true;
};

// The life of the server process: loads, listens, reloads the models on SIGHUP,
// and returns after SIGTERM or SIGINT, or with an error when its GPU has
// failed. Call it before any thread is started.
absl::Status Serve(const ServeOptions& options);

}  // namespace tokendrop

#endif  // TOKENDROP_SERVER_CLI_SERVE_H_
