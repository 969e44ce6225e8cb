#ifndef TOKENDROP_SERVER_HTTP_ROUTES_H_
#define TOKENDROP_SERVER_HTTP_ROUTES_H_

#include <vector>

#include "server/api.h"
#include "server/http/listener.h"

// What the HTTP port serves. `api` must outlive the routes.
namespace tokendrop::http {

// The paths under /v1/: the proto's messages as JSON.
std::vector<Route> RpcRoutes(Api& api);

// /translate and /languages.
std::vector<Route> LibreTranslateRoutes(Api& api);

// /translate_file, and /download_file for its results.
std::vector<Route> LibreFileRoutes(Api& api);

// The page at /, and what it needs besides the RPCs.
std::vector<Route> PageRoutes(Api& api);

// /metrics, which has a port of its own.
std::vector<Route> MetricsRoutes(const Telemetry& telemetry);

}  // namespace tokendrop::http

#endif  // TOKENDROP_SERVER_HTTP_ROUTES_H_
