#ifndef TOKENDROP_SERVER_GRPC_RPC_SERVER_H_
#define TOKENDROP_SERVER_GRPC_RPC_SERVER_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace tokendrop {

class Api;

struct ListenOptions {
  std::string address = "127.0.0.1:50051";

  // A plaintext port with health alone, for probes. Empty for none.
  std::string health_address;

  // PEM files. The first two turn TLS on, and the third demands of each client
  // a certificate that it signed.
  std::string tls_certificate;
  std::string tls_key;
  std::string tls_client_ca;

  // After about so many seconds a client is asked to connect anew, and so finds
  // new replicas. Its running calls finish. 0 never asks.
  double max_connection_age = 60;

  // On each port, one more connection than this is closed at once.
  int64_t most_connections = 1 << 20;
  int64_t most_health_connections = 1 << 20;
};

// Checks the addresses and the TLS files, which is quicker than loading models.
absl::Status Validate(const ListenOptions& options);

// The open ports, with translation, health and reflection.
class RpcServer {
 public:
  // Health is SERVING from the start, so the models must be warmed up. `api`
  // must outlive the result.
  static absl::StatusOr<std::unique_ptr<RpcServer>> Start(
      const ListenOptions& options, Api& api);
  virtual ~RpcServer() = default;

  // With the ports that were really bound.
  virtual const ListenOptions& bound() const = 0;

  // Turns health to NOT_SERVING and serves on for `delay`, while load balancers
  // notice. Then refuses new calls, and cancels those that outlast `grace`. A
  // health watch is not waited for.
  virtual void Shutdown(absl::Duration delay, absl::Duration grace) = 0;
};

}  // namespace tokendrop

#endif  // TOKENDROP_SERVER_GRPC_RPC_SERVER_H_
