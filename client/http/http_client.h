#ifndef TOKENDROP_CLIENT_HTTP_HTTP_CLIENT_H_
#define TOKENDROP_CLIENT_HTTP_HTTP_CLIENT_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace tokendrop {

struct HttpReply {
  int status = 0;
  std::string body;
  std::optional<absl::Duration> retry_after;
};

// A base URL, such as "http://127.0.0.1:8000/v1".
struct Endpoint {
  std::string origin;
  std::string path;  // With no slash at its end.

  // Whether no other machine can read the calls: they use TLS or loopback.
  bool is_private = false;

  static absl::StatusOr<Endpoint> Parse(const std::string& url);
};

struct HttpRequest {
  std::string path;  // Under the endpoint's.
  std::string json;
  std::string bearer_token;  // May be empty.
  absl::Duration timeout;
  std::string tls_ca;  // Empty for the system's authorities.
};

// Follows no redirect and uses no proxy, as either would hand the key to
// another host. Unavailable if no whole reply came.
absl::StatusOr<HttpReply> Post(const Endpoint& endpoint,
                               const HttpRequest& request);

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_HTTP_HTTP_CLIENT_H_
