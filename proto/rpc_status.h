#ifndef TOKENDROP_PROTO_RPC_STATUS_H_
#define TOKENDROP_PROTO_RPC_STATUS_H_

#include <grpcpp/support/status.h>

#include "absl/status/status.h"

namespace tokendrop {

// A QueueFull error travels with google.rpc.RetryInfo, which tells it from an
// oversized message; gRPC gives both the same code. The other errors of
// api/errors.h travel with google.rpc.ErrorInfo.
grpc::Status ToGrpc(const absl::Status& status);
absl::Status FromGrpc(const grpc::Status& status);

}  // namespace tokendrop

#endif  // TOKENDROP_PROTO_RPC_STATUS_H_
