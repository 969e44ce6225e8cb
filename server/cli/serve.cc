#include "server/cli/serve.h"

#include <malloc.h>

#include <algorithm>
#include <cstdlib>
#include <future>
#include <iostream>
#include <memory>
#include <system_error>
#include <utility>

#include "absl/synchronization/notification.h"
#include "absl/time/clock.h"
#include "base/os/files.h"
#include "base/os/standby_thread.h"
#include "flags/console/console_observer.h"
#include "flags/hub/locate.h"
#include "proto/address.h"
#include "server/cli/log_queue.h"
#include "server/cli/open_files.h"
#include "server/cli/signals.h"
#include "server/http/origins.h"
#include "server/http/routes.h"

namespace tokendrop {
namespace {

// An empty `address` opens none.
absl::Status CheckPort(std::string_view flag, const std::string& address) {
  if (address.empty() || (!address.starts_with("unix:") &&
                          !address.starts_with("unix-abstract:") &&
                          CheckAddress("", address).ok()))
    return absl::OkStatus();
  return Invalid(flag, " must be HOST:PORT, got '", address, "'");
}

absl::Status Validate(const ServeOptions& options) {
  TD_RETURN_IF_ERROR(
      CheckRange("--shutdown-delay", options.shutdown_delay, 0.0, 86400.0));
  TD_RETURN_IF_ERROR(
      CheckRange("--shutdown-grace", options.shutdown_grace, 0.0, 86400.0));
  TD_RETURN_IF_ERROR(
      CheckRange("--stall-timeout", options.stall_timeout, 0.1, 86400.0));
  TD_RETURN_IF_ERROR(
      CheckRange("--download-timeout", options.download_timeout, 0.1, 86400.0));
  TD_RETURN_IF_ERROR(CheckRange("--max-wait", options.max_wait, 0.01, 86400.0));
  TD_RETURN_IF_ERROR(CheckPort("--metrics-listen", options.metrics_address));
  TD_RETURN_IF_ERROR(CheckPort("--http-listen", options.http_address));
  for (const std::string& origin : options.origins)
    TD_RETURN_IF_ERROR(http::CheckOriginForm(origin));
  return Validate(options.listen);
}

// Left to itself, the C library learns to keep freed blocks of up to 32 MiB, in
// each thread's own heap, where no budget counts them.
void ReturnLargeBlocksAtOnce() {
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread has started yet.
  mallopt(M_MMAP_THRESHOLD, 2 << 20);
  mallopt(M_TRIM_THRESHOLD, 4 << 20);
  // NOLINTEND(concurrency-mt-unsafe)
}

// Null without --http-listen.
absl::StatusOr<std::unique_ptr<http::Listener>> StartHttp(
    const ServeOptions& options, Api& api, const absl::Notification& stopping,
    int64_t most_connections) {
  if (options.http_address.empty()) return nullptr;
  if (most_connections < options.max_http_connections) {
    Warn(absl::StrCat("the limit on open files leaves room for only ",
                      most_connections,
                      " HTTP connections; raise the hard one, as with ulimit"));
  }
  std::vector<http::Route> routes = http::HealthRoutes(stopping);
  for (const auto group :
       {http::RpcRoutes, http::LibreTextRoutes, http::LibreAboutRoutes,
        http::LibreFileRoutes, http::PageRoutes})
    std::ranges::move(group(api), std::back_inserter(routes));
  return http::Listener::Start(
      {.address = options.http_address,
       .tls_certificate = options.listen.tls_certificate,
       .tls_key = options.listen.tls_key,
       .tls_client_ca = options.listen.tls_client_ca,
       .origins = options.origins,
       .stall_timeout = api.options().stall_timeout,
       .most_connections = most_connections},
      std::move(routes));
}

// Null without --metrics-listen.
absl::StatusOr<std::unique_ptr<http::Listener>> StartMetrics(
    const ServeOptions& options, const Telemetry& telemetry,
    int64_t most_connections) {
  if (options.metrics_address.empty()) return nullptr;
  return http::Listener::Start(
      {.address = options.metrics_address,
       .flag = "--metrics-listen",
       .stall_timeout = absl::Seconds(options.stall_timeout),
       .most_connections = most_connections},
      http::MetricsRoutes(telemetry));
}

void AnnounceModels(const Engine& engine, Telemetry& telemetry) {
  const std::vector<ModelInfo> models = engine.Models();
  telemetry.SetModels(models);
  for (const ModelInfo& model : models) {
    Note(absl::StrCat("model ", model.name, ": ", model.parameters,
                      " parameters, hash ", model.hash.substr(0, 12),
                      ", backend ", model.backend, ", precision ",
                      model.precision));
  }
}

void AnnouncePorts(const ListenOptions& bound, const http::Listener* web,
                   const Api& api, const LogQueue& log) {
  const auto warn_if_open = [&](const std::string& address) {
    if (IsLocalOnly(address) || !bound.tls_certificate.empty() ||
        !api.options().token.empty())
      return;
    Warn(absl::StrCat("anyone who can reach ", address,
                      " can use this server, and text travels unencrypted; see "
                      "--tls-cert and --token-file"));
  };
  warn_if_open(bound.address);
  if (web != nullptr) {
    warn_if_open(web->address());
    Note(absl::StrCat("HTTP on ",
                      bound.tls_certificate.empty() ? "http://" : "https://",
                      web->address()));
  }
  if (!bound.health_address.empty()) Note("health on " + bound.health_address);
  log.Drain();
  // Programs that start a server wait for this line.
  std::cout << "listening on " << bound.address << '\n' << std::flush;
}

// For when work that cannot be interrupted would hold up the end.
[[noreturn]] void ExitAtOnce(const LogQueue& log,
                             const absl::Status& outcome = {}) {
  if (!outcome.ok())
    Note(absl::StrCat("tokendrop-server: ", MessageWithAdvice(outcome)));
  log.Drain();
  std::_Exit(outcome.ok() ? 0 : 1);
}

// A model is downloaded only here and at a reload, and never for a request.
absl::StatusOr<std::unique_ptr<Engine>> OpenEngine(
    const std::vector<ModelSpec>& models, const EngineOptions& options) {
  TD_ASSIGN_OR_RETURN(const auto located, LocateAll(models));
  return Engine::Open(located, options);
}

void Reload(const ServeOptions& options, Engine& engine, Telemetry& telemetry) {
  absl::StatusOr<std::vector<ModelSpec>> specs = options.read_models_again();
  if (specs.ok()) specs = LocateAll(*specs);
  absl::Status status = specs.ok() ? engine.Reload(*specs) : specs.status();
  if (!status.ok() && !absl::IsAborted(status)) {
    Warn("keeping the old list of models: " + MessageWithAdvice(status));
    status = engine.Reload();
    status.Update(
        absl::AbortedError("the reload failed for the list of models"));
  }
  malloc_trim(0);
  AnnounceModels(engine, telemetry);
  telemetry.CountReload(status.ok());
  Note(status.ok() ? "reloaded" : status.message());
}

bool IsRunning(const std::future<void>& work,
               std::chrono::milliseconds after = {}) {
  return work.valid() && work.wait_for(after) != std::future_status::ready;
}

std::future<void> StartReload(const ServeOptions& options, Engine& engine,
                              Telemetry& telemetry) {
  try {
    return std::async(std::launch::async, Reload, std::cref(options),
                      std::ref(engine), std::ref(telemetry));
  } catch (const std::system_error& error) {
    telemetry.CountReload(false);
    Note(absl::StrCat("the reload failed: cannot start a thread: ",
                      error.what()));
    return {};
  }
}

// A server that has run out of memory must still let its calls finish.
class Stopper {
 public:
  // `web` may be null. Start notifies `stopping`.
  Stopper(RpcServer& rpc, http::Listener* web, absl::Notification& stopping)
      : rpc_(&rpc), web_(web), stopping_(&stopping) {}

  std::future<void> Start(absl::Duration delay, absl::Duration grace) {
    stopping_->Notify();
    return of_both_.Run([this, delay, grace] {
      const std::future<void> rpcs =
          of_rpcs_.Run([&] { rpc_->Shutdown(delay, grace); });
      if (web_ != nullptr) {
        absl::SleepFor(delay);
        web_->Shutdown(grace);
      }
      rpcs.wait();
    });
  }

 private:
  RpcServer* rpc_;
  http::Listener* web_;
  absl::Notification* stopping_;
  StandbyThread of_rpcs_;
  StandbyThread of_both_;
};

absl::Status RunUntilStopped(const ServeOptions& options, Engine& engine,
                             Telemetry& telemetry, Stopper& stopper,
                             Signals& signals, const LogQueue& log) {
  absl::Status outcome;
  std::future<void> reloading;
  while (outcome.ok() && !signals.stopping()) {
    if (!IsRunning(reloading) && signals.TakeReload())
      reloading = StartReload(options, engine, telemetry);
    signals.Wait(std::chrono::seconds(1));
    // Whatever started the server then starts another.
    outcome = engine.CheckDevice();
  }
  Note("shutting down");
  const absl::Duration delay =
      absl::Seconds(outcome.ok() ? options.shutdown_delay : 0);
  const absl::Duration grace = absl::Seconds(options.shutdown_grace);
  const std::future<void> stopping = stopper.Start(delay, grace);
  const auto most =
      absl::ToChronoMilliseconds(delay + grace + absl::Seconds(1));
  if (IsRunning(stopping, most) || IsRunning(reloading))
    ExitAtOnce(log, outcome);
  return outcome;
}

}  // namespace

absl::Status Serve(const ServeOptions& options) {
  Signals signals;
  TD_RETURN_IF_ERROR(Validate(options));
  ReturnLargeBlocksAtOnce();
  ApiOptions serving{
      .limits = options.limits,
      .stall_timeout = absl::Seconds(options.stall_timeout),
      .download_timeout = absl::Seconds(options.download_timeout)};
  if (!options.token_file.empty()) {
    TD_ASSIGN_OR_RETURN(serving.token, ReadToken(options.token_file));
  }

  Telemetry telemetry(options.log_requests);
  const LogQueue log([&telemetry] { telemetry.CountDroppedLine(); });
  ConsoleObserver console;
  EngineOptions wishes = options.engine;
  wishes.queue.max_wait = absl::Seconds(options.max_wait);
  wishes.metrics = telemetry.ForEngine();
  wishes.observer = &console;
  auto loading =
      std::async(std::launch::async, OpenEngine, options.models, wishes);
  if (!signals.WaitFor(loading)) ExitAtOnce(log);
  TD_ASSIGN_OR_RETURN(const std::unique_ptr<Engine> engine, loading.get());
  Api api(*engine, telemetry, std::move(serving));

  const PortShares shares = ShareOpenFiles(
      options.http_address.empty() ? 0 : options.max_http_connections);
  ListenOptions listen = options.listen;
  listen.most_connections = shares.grpc;
  listen.most_health_connections = shares.health;
  TD_ASSIGN_OR_RETURN(const std::unique_ptr<RpcServer> server,
                      RpcServer::Start(listen, api));
  absl::Notification stopping;
  TD_ASSIGN_OR_RETURN(const std::unique_ptr<http::Listener> web,
                      StartHttp(options, api, stopping, shares.http));
  TD_ASSIGN_OR_RETURN(const std::unique_ptr<http::Listener> metrics,
                      StartMetrics(options, telemetry, shares.metrics));
  if (metrics != nullptr) Note("metrics on " + metrics->address());
  const EngineOptions& chosen = engine->options();
  Note(absl::StrCat("device ", chosen.device, ", precision ",
                    kPrecisionNames.Name(chosen.precision), ", threads ",
                    chosen.threads, ", address ", server->bound().address));
  AnnounceModels(*engine, telemetry);
  Stopper stopper(*server, web.get(), stopping);
  AnnouncePorts(server->bound(), web.get(), api, log);
  return RunUntilStopped(options, *engine, telemetry, stopper, signals, log);
}

}  // namespace tokendrop
