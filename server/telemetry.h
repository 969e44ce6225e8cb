#ifndef TOKENDROP_SERVER_TELEMETRY_H_
#define TOKENDROP_SERVER_TELEMETRY_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/clock.h"
#include "api/model_info.h"
#include "engine/engine_options.h"
#include "server/trace_headers.h"

namespace tokendrop {

// All that is recorded of a request. It holds none of the caller's text.
struct RequestRecord {
  const char* rpc = "";
  std::string peer;
  TraceHeaders trace;
  const char* transport = "grpc";
  std::string model;  // A loaded model's name, or empty.
  int64_t items = 0;  // Texts or examples.
  absl::Time start = absl::Now();
};

// Prometheus metrics, and a JSON line on standard error for each request.
// Thread-safe, but for SetModels.
class Telemetry {
 public:
  explicit Telemetry(bool log_requests);
  ~Telemetry();

  // All metrics, in Prometheus's text format.
  std::string Text() const;

  void SetModels(const std::vector<ModelInfo>& models);

  // For an Engine, which must not outlive this.
  WorkMetrics ForEngine();

  void CountDroppedLine();
  void CountReload(bool succeeded);
  void CountWarning(const std::string& model, const std::string& kind);

  void Finish(const RequestRecord& request, const absl::Status& status);

 private:
  struct Metrics;

  bool log_requests_;
  std::unique_ptr<Metrics> metrics_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_SERVER_TELEMETRY_H_
