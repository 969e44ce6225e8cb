#ifndef TOKENDROP_SERVER_CLI_SERVE_H_
#define TOKENDROP_SERVER_CLI_SERVE_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "server/backend.h"
#include "server/grpc/rpc_server.h"
#include "server/http/listener.h"
#include "server/request_limits.h"

namespace tokendrop {

struct ServeOptions {
  std::vector<NamedModel> models;  // Not loaded yet.
  std::function<absl::StatusOr<std::vector<NamedModel>>()> read_models_again;
  Direction direction;         // The default of the models that have several.
  bool one_direction = false;  // Serves that alone, and so loads less.
  std::string device = "auto";
  Precision precision = Precision::kAuto;
  GpuBackend backend = GpuBackend::kAuto;
  int threads = 0;  // 0 is every usable core, or two threads to feed a GPU.
  ListenOptions listen;
  std::string http_address;  // Empty for none.
  std::vector<std::string> origins;
  int64_t max_http_connections = http::ListenerOptions().most_connections;
  std::string metrics_address;
  std::string token_file;
  Limits limits;
  int64_t max_queued = SchedulerOptions().max_queued;
  double shutdown_delay = 1;   // Seconds; see RpcServer::Shutdown.
  double shutdown_grace = 25;  // Within Kubernetes' default of 30.
  double stall_timeout = absl::ToDoubleSeconds(Backend().stall_timeout);
  bool log_requests = true;
};

// The life of the server process: loads, listens, reloads the models on SIGHUP,
// and returns after SIGTERM or SIGINT, or with an error when its GPU has
// failed. Call it before any thread is started.
absl::Status Serve(const ServeOptions& options);

}  // namespace tokendrop

#endif  // TOKENDROP_SERVER_CLI_SERVE_H_
