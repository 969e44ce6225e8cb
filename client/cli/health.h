#ifndef TOKENDROP_CLIENT_CLI_HEALTH_H_
#define TOKENDROP_CLIENT_CLI_HEALTH_H_

#include <string>

#include "absl/status/status.h"
#include "client/connection.h"

namespace tokendrop {

// Unavailable unless `target` answers gRPC's health check with SERVING. Works
// on a --health-listen port too.
absl::Status CheckHealth(const std::string& target,
                         const ConnectionOptions& options);

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_CLI_HEALTH_H_
