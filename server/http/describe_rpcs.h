#ifndef TOKENDROP_SERVER_HTTP_DESCRIBE_RPCS_H_
#define TOKENDROP_SERVER_HTTP_DESCRIBE_RPCS_H_

#include <string>

#include "absl/types/span.h"
#include "base/json_fields.h"

namespace tokendrop::http {

// Where HTTP serves one RPC of translation.proto.
struct RpcPath {
  std::string method;  // A GET has no body.
  std::string path;
  std::string rpc;
  std::string stream_type;  // A caller may accept this too. Empty for none.
};

// The part of an OpenAPI document that OpenApiRoute takes. Its schemas are
// protobuf's JSON form of the messages, with the proto's comments.
Json DescribeRpcs(absl::Span<const RpcPath> paths, bool needs_token);

}  // namespace tokendrop::http

#endif  // TOKENDROP_SERVER_HTTP_DESCRIBE_RPCS_H_
