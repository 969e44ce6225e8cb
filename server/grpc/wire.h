#ifndef TOKENDROP_SERVER_GRPC_WIRE_H_
#define TOKENDROP_SERVER_GRPC_WIRE_H_

#include <google/protobuf/message.h>
#include <grpcpp/support/byte_buffer.h>

#include "absl/status/status.h"
#include "server/work_budget.h"

// Messages to and from their bytes. Left to itself, gRPC would parse any
// request on a thread that all calls share, before its token or size is
// checked.
namespace tokendrop {

// For a request that is known to be small.
absl::Status Parse(const grpc::ByteBuffer& wire,
                   google::protobuf::Message& request);

// Sizes `share` for the result first, which may be 50 times as large as `wire`.
absl::Status Parse(const grpc::ByteBuffer& wire, WorkBudget::Share& share,
                   google::protobuf::Message& request);

absl::Status Serialize(const google::protobuf::Message& response,
                       grpc::ByteBuffer& wire);

}  // namespace tokendrop

#endif  // TOKENDROP_SERVER_GRPC_WIRE_H_
