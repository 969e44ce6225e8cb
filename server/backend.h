#ifndef TOKENDROP_SERVER_BACKEND_H_
#define TOKENDROP_SERVER_BACKEND_H_

#include <string>

#include "engine/model_registry.h"
#include "engine/scheduler.h"
#include "server/request_limits.h"
#include "server/telemetry.h"

namespace tokendrop {

// What the handlers work with. The parts must outlive the server.
struct Backend {
  const ModelRegistry* models = nullptr;
  Scheduler* scheduler = nullptr;
  Telemetry* telemetry = nullptr;
  Limits limits;
  // A peer that takes nothing for this long, and a second for each MiB, is cut
  // off.
  absl::Duration stall_timeout = absl::Seconds(30);
  std::string token;  // The bearer token that calls need; empty for none.
};

}  // namespace tokendrop

#endif  // TOKENDROP_SERVER_BACKEND_H_
