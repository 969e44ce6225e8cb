#include "server/telemetry.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <cmath>
#include <iostream>

#include "base/json_fields.h"

namespace tokendrop {
namespace {

using prometheus::Family;
using Buckets = prometheus::Histogram::BucketBoundaries;

Buckets SecondBuckets() {
  return {0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25,
          0.5,   1,      2.5,   5,    10,    30,   60,  300};
}

template <typename Builder>
auto& Register(prometheus::Registry& registry, Builder builder,
               const char* name, const char* help) {
  return builder.Name(name).Help(help).Register(registry);
}

template <typename Metric>
std::vector<Metric*> Labelled(Family<Metric>& family, const char* label,
                              std::initializer_list<const char*> values) {
  std::vector<Metric*> metrics;
  for (const char* value : values)
    metrics.push_back(&family.Add({{label, value}}));
  return metrics;
}

}  // namespace

struct Telemetry::Metrics {
  std::shared_ptr<prometheus::Registry> registry =
      std::make_shared<prometheus::Registry>();
  Family<prometheus::Counter>& requests =
      Register(*registry, prometheus::BuildCounter(),
               "tokendrop_requests_total", "Requests finished");
  Family<prometheus::Histogram>& latency =
      Register(*registry, prometheus::BuildHistogram(),
               "tokendrop_request_seconds", "Time to answer a request");
  Family<prometheus::Histogram>& model_latency =
      Register(*registry, prometheus::BuildHistogram(),
               "tokendrop_model_request_seconds",
               "Time to answer a request that succeeded");
  prometheus::Gauge& queued =
      Register(*registry, prometheus::BuildGauge(),
               "tokendrop_queued_sentences",
               "Sentences waiting for a place in a batch")
          .Add({});
  Family<prometheus::Gauge>& expected_wait = Register(
      *registry, prometheus::BuildGauge(), "tokendrop_expected_wait_seconds",
      "How long the admitted calls of a kind are expected to take");
  Family<prometheus::Counter>& refusals = Register(
      *registry, prometheus::BuildCounter(), "tokendrop_refusals_total",
      "Calls that the queue has told to retry");
  Family<prometheus::Counter>& warnings =
      Register(*registry, prometheus::BuildCounter(),
               "tokendrop_warnings_total", "Signs that a translation is wrong");
  prometheus::Counter& failed_reloads =
      Register(*registry, prometheus::BuildCounter(),
               "tokendrop_reload_failures_total",
               "Reloads in which the config file or a model was refused")
          .Add({});
  prometheus::Gauge& stale =
      Register(*registry, prometheus::BuildGauge(),
               "tokendrop_last_reload_failed",
               "1 from a failed reload until one succeeds")
          .Add({});
  prometheus::Histogram& queue_time =
      Register(*registry, prometheus::BuildHistogram(),
               "tokendrop_queue_seconds",
               "Time until a call's first sentence joins a batch")
          .Add({}, SecondBuckets());
  prometheus::Histogram& batch_rows =
      Register(*registry, prometheus::BuildHistogram(), "tokendrop_batch_rows",
               "Hypotheses extended in one decoding step")
          .Add({}, Buckets{1, 4, 16, 32, 64, 128, 256, 1024, 4096});
  Family<prometheus::Counter>& tokens =
      Register(*registry, prometheus::BuildCounter(), "tokendrop_tokens_total",
               "Pieces read and written");
  Family<prometheus::Gauge>& models =
      Register(*registry, prometheus::BuildGauge(), "tokendrop_model_info",
               "The models being served");
  prometheus::Counter& dropped_lines =
      Register(*registry, prometheus::BuildCounter(),
               "tokendrop_log_lines_dropped_total",
               "Lines lost while the log was not read")
          .Add({});
  std::vector<prometheus::Gauge*> model_gauges;
};

Telemetry::Telemetry(bool log_requests)
    : log_requests_(log_requests), metrics_(std::make_unique<Metrics>()) {}

Telemetry::~Telemetry() = default;

std::string Telemetry::Text() const {
  return prometheus::TextSerializer().Serialize(metrics_->registry->Collect());
}

void Telemetry::SetModels(const std::vector<ModelInfo>& models) {
  for (prometheus::Gauge* gauge : std::exchange(metrics_->model_gauges, {})) {
    metrics_->models.Remove(gauge);
  }
  for (const ModelInfo& model : models) {
    prometheus::Gauge& gauge = metrics_->models.Add({{"model", model.name},
                                                     {"hash", model.hash},
                                                     {"device", model.device}});
    gauge.Set(1);
    metrics_->model_gauges.push_back(&gauge);
  }
}

WorkMetrics Telemetry::ForEngine() {
  WorkMetrics hooks;
  Metrics& metrics = *metrics_;
  hooks.on_call_started = [&metrics](absl::Duration waited) {
    metrics.queue_time.Observe(absl::ToDoubleSeconds(waited));
  };
  // These are in the order of CallKind, and of Refusal.
  const auto waits =
      Labelled(metrics.expected_wait, "kind", {"small", "large", "bulk"});
  const auto refusals =
      Labelled(metrics.refusals, "reason", {"deadline", "wait", "sentences"});
  hooks.on_queue_changed = [&metrics, waits](int64_t sentences,
                                             const WorkMetrics::Waits& now) {
    metrics.queued.Set(static_cast<double>(sentences));
    for (size_t kind = 0; kind < now.size(); ++kind)
      waits[kind]->Set(absl::ToDoubleSeconds(now[kind]));
  };
  hooks.on_refusal = [refusals](Refusal reason) {
    refusals[static_cast<size_t>(reason)]->Increment();
  };
  hooks.on_step = [&metrics](int rows) { metrics.batch_rows.Observe(rows); };
  hooks.on_sentence = [&read = metrics.tokens.Add({{"side", "source"}}),
                       &written = metrics.tokens.Add({{"side", "target"}})](
                          int source_tokens, int target_tokens) {
    read.Increment(source_tokens);
    written.Increment(target_tokens);
  };
  return hooks;
}

void Telemetry::CountDroppedLine() { metrics_->dropped_lines.Increment(); }

void Telemetry::CountReload(bool succeeded) {
  metrics_->stale.Set(succeeded ? 0 : 1);
  if (!succeeded) metrics_->failed_reloads.Increment();
}

void Telemetry::CountWarning(const std::string& model,
                             const std::string& kind) {
  metrics_->warnings.Add({{"model", model}, {"kind", kind}}).Increment();
}

void Telemetry::Finish(const RequestRecord& request,
                       const absl::Status& status) {
  const absl::Time now = absl::Now();
  const double seconds = absl::ToDoubleSeconds(now - request.start);
  const std::string code = absl::StatusCodeToString(status.code());
  metrics_->requests
      .Add({{"rpc", request.rpc}, {"model", request.model}, {"status", code}})
      .Increment();
  metrics_->latency.Add({{"rpc", request.rpc}}, SecondBuckets())
      .Observe(seconds);
  if (status.ok() && !request.model.empty()) {
    metrics_->model_latency
        .Add({{"rpc", request.rpc}, {"model", request.model}}, SecondBuckets())
        .Observe(seconds);
  }
  if (!log_requests_) return;
  // An error's message may quote the request, so only its code is logged.
  Json line = {{"time", absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", now,
                                         absl::UTCTimeZone())},
               {"rpc", request.rpc},
               {"status", code},
               {"model", request.model},
               {"items", request.items},
               {"seconds", std::round(seconds * 1e6) / 1e6},
               {"peer", request.peer},
               {"transport", request.transport}};
  const auto& [traceparent, request_id] = request.trace;
  if (!traceparent.empty()) line["traceparent"] = traceparent;
  if (!request_id.empty()) line["request_id"] = request_id;
  std::cerr << DumpJson(line) + "\n";
}

}  // namespace tokendrop
