// The real server around a model that copies its input, for measuring all that
// is not the Transformer. Listens on a free loopback port until it is killed.

#include <unistd.h>

#include <iostream>

#include "server/api.h"
#include "server/grpc/rpc_server.h"
#include "testing/support/copy_model.h"

int main() {
  using tokendrop::Must;
  tokendrop::Telemetry telemetry(/*log_requests=*/false);
  const auto engine = tokendrop::Engine::FromModel(
      "copy", tokendrop::CopyModel(), {.queue = {.max_queued = 20'000}});
  tokendrop::Api api(*engine, telemetry);
  const auto server =
      Must(tokendrop::RpcServer::Start({.address = "127.0.0.1:0"}, api));
  std::cout << "listening on " << server->bound().address << '\n' << std::flush;
  pause();
}
