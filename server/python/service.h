#ifndef TOKENDROP_SERVER_PYTHON_SERVICE_H_
#define TOKENDROP_SERVER_PYTHON_SERVICE_H_

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "server/api.h"

namespace tokendrop {

// The server's Api for a caller in this process, without the limits that guard
// a server against its callers. It takes and gives the same messages as the
// RPCs, so Python has one set of types and the same results. Thread-safe.
class LocalService {
 public:
  using Send = std::function<void(const std::string& message)>;

  // `options.observer` is not used; see `warnings`.
  static absl::StatusOr<std::unique_ptr<LocalService>> Open(
      std::vector<ModelSpec> specs, EngineOptions options);

  // Those about the models, as they loaded.
  const std::vector<std::string>& warnings() const { return heard_.warnings; }

  // `send` gets each message of the answer, serialized.
  absl::Status Answer(std::string_view rpc, std::string_view request,
                      const CallContext& call, const Send& send);

 private:
  struct Heard final : Observer {
    void OnWarning(std::string_view message) override {
      warnings.emplace_back(message);
    }
    std::vector<std::string> warnings;
  };

  LocalService() = default;

  Heard heard_;
  Telemetry telemetry_{/*log_requests=*/false};
  std::unique_ptr<Engine> engine_;
  std::unique_ptr<Api> api_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_SERVER_PYTHON_SERVICE_H_
