#ifndef TOKENDROP_CLIENT_SYSTEMS_PRIVATE_SERVER_H_
#define TOKENDROP_CLIENT_SYSTEMS_PRIVATE_SERVER_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "api/direction.h"
#include "client/systems/child_process.h"

namespace tokendrop {

// A tokendrop-server for this process alone, which never outlives it.
struct PrivateServer {
  std::string target;
  std::unique_ptr<ChildProcess> process;
};

// The flags that give such a server `adapters`. It then loads only the weights
// for the `wanted` direction.
std::vector<std::string> AdapterFlags(const std::vector<std::string>& adapters,
                                      const Direction& wanted);

// Runs the tokendrop-server beside this program, or else the one on PATH, and
// waits until it listens. If it cannot start, the error is its own. Call it
// from the main thread.
absl::StatusOr<PrivateServer> StartPrivateServer(
    const std::string& folder, const std::vector<std::string>& flags);

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_SYSTEMS_PRIVATE_SERVER_H_
