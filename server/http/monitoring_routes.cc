#include "server/http/routes.h"

namespace tokendrop::http {

std::vector<Route> HealthRoutes(const absl::Notification& stopping) {
  return {{"GET", "/health", [&stopping](Request& /*request*/) {
             if (stopping.HasBeenNotified()) {
               return ErrorResponse(
                   absl::UnavailableError("the server is shutting down"));
             }
             return Response{.body = "{\"status\":\"ok\"}\n"};
           }}};
}

std::vector<Route> MetricsRoutes(const Telemetry& telemetry) {
  return {{"GET", "/metrics", [&telemetry](Request& /*request*/) {
             return Response{.type = "text/plain; version=0.0.4; charset=utf-8",
                             .body = telemetry.Text()};
           }}};
}

}  // namespace tokendrop::http
