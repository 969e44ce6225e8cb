#include "server/http/routes.h"

namespace tokendrop::http {

std::vector<Route> MetricsRoutes(const Telemetry& telemetry) {
  return {{"GET", "/metrics", [&telemetry](Request& /*request*/) {
             return Response{.type = "text/plain; version=0.0.4; charset=utf-8",
                             .body = telemetry.Text()};
           }}};
}

}  // namespace tokendrop::http
