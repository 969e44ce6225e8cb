#ifndef TOKENDROP_SERVER_HTTP_ORIGINS_H_
#define TOKENDROP_SERVER_HTTP_ORIGINS_H_

#include <string>

#include "absl/status/status.h"
#include "server/http/listener.h"

namespace tokendrop::http {

// Takes "*", or an origin as a browser writes it.
absl::Status CheckOriginForm(const std::string& origin);

// Whether a page from `origin` may call. `host` is the request's Host header.
absl::Status CheckOrigin(const ListenerOptions& options,
                         const std::string& origin, const std::string& host);

}  // namespace tokendrop::http

#endif  // TOKENDROP_SERVER_HTTP_ORIGINS_H_
