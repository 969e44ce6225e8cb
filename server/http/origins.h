#ifndef TOKENDROP_SERVER_HTTP_ORIGINS_H_
#define TOKENDROP_SERVER_HTTP_ORIGINS_H_

#include <string>

#include "absl/status/status.h"
#include "server/http/listener.h"

namespace tokendrop::http {

// Takes "*", or an origin as a browser writes it.
absl::Status CheckOriginForm(const std::string& origin);

// Anyone can point a name of theirs at loopback, and a browser then lets their
// page read this server as its own. So a server on loopback refuses a request
// whose Host header is such a name. `is_forwarded` is whether the request says
// that it has come through a proxy.
absl::Status CheckHost(const ListenerOptions& options, const std::string& host,
                       bool is_forwarded);

// Whether a page from `origin` may call. `host` is the request's Host header.
absl::Status CheckOrigin(const ListenerOptions& options,
                         const std::string& origin, const std::string& host);

}  // namespace tokendrop::http

#endif  // TOKENDROP_SERVER_HTTP_ORIGINS_H_
