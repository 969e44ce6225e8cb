#ifndef TOKENDROP_PROTO_GRPC_LOGGING_H_
#define TOKENDROP_PROTO_GRPC_LOGGING_H_

#include <cstdlib>

#include "absl/log/globals.h"

namespace tokendrop {

// gRPC logs at length the errors that it also returns, and that we report in
// one line. Setting GRPC_VERBOSITY brings its log back. For `main` to call.
inline void SilenceGrpcLogs() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread runs yet.
  if (std::getenv("GRPC_VERBOSITY") == nullptr) {
    absl::SetMinLogLevel(absl::LogSeverityAtLeast::kFatal);
  }
}

}  // namespace tokendrop

#endif  // TOKENDROP_PROTO_GRPC_LOGGING_H_
