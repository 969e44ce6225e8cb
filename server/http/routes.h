#ifndef TOKENDROP_SERVER_HTTP_ROUTES_H_
#define TOKENDROP_SERVER_HTTP_ROUTES_H_

#include <vector>

#include "absl/synchronization/notification.h"
#include "server/api.h"
#include "server/http/listener.h"

// What the HTTP port serves. The arguments must outlive the routes.
namespace tokendrop::http {

// The paths under /v1/, which have the proto's messages as JSON, and
// /openapi.json, which describes them.
std::vector<Route> RpcRoutes(Api& api);

// /translate and /detect.
std::vector<Route> LibreTextRoutes(Api& api);

// /languages, /frontend/settings and /spec.
std::vector<Route> LibreAboutRoutes(Api& api);

// /translate_file, and /download_file for its results.
std::vector<Route> LibreFileRoutes(Api& api);

// The page at /, and what it needs besides the RPCs.
std::vector<Route> PageRoutes(Api& api);

// /health, which fails once `stopping` has been notified.
std::vector<Route> HealthRoutes(const absl::Notification& stopping);

// /metrics, which has a port of its own.
std::vector<Route> MetricsRoutes(const Telemetry& telemetry);

}  // namespace tokendrop::http

#endif  // TOKENDROP_SERVER_HTTP_ROUTES_H_
