#include "server/cli/serve.h"

#include <malloc.h>

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <future>
#include <iostream>
#include <memory>
#include <system_error>
#include <utility>

#include "absl/time/clock.h"
#include "base/os/cpu_count.h"
#include "base/os/files.h"
#include "base/os/standby_thread.h"
#include "engine/load_model.h"
#include "flags/console/advice.h"
#include "flags/console/progress.h"
#include "model/backends/cuda/card.h"
#include "model/choose_device.h"
#include "model/open.h"
#include "model/torch_runtime.h"
#include "proto/address.h"
#include "server/api.h"
#include "server/cli/log_queue.h"
#include "server/cli/signals.h"
#include "server/http/origins.h"
#include "server/http/routes.h"

namespace tokendrop {
namespace {

absl::Status Validate(const ServeOptions& options) {
  TD_RETURN_IF_ERROR(CheckRange("--threads", options.threads, 0, 1024));
  TD_RETURN_IF_ERROR(
      CheckRange("--shutdown-delay", options.shutdown_delay, 0.0, 86400.0));
  TD_RETURN_IF_ERROR(
      CheckRange("--shutdown-grace", options.shutdown_grace, 0.0, 86400.0));
  TD_RETURN_IF_ERROR(
      CheckRange("--stall-timeout", options.stall_timeout, 0.1, 86400.0));
  if (!options.metrics_address.empty()) {
    TD_RETURN_IF_ERROR(
        CheckAddress("--metrics-listen", options.metrics_address));
  }
  if (const std::string& address = options.http_address; !address.empty()) {
    if (address.starts_with("unix:") || address.starts_with("unix-abstract:") ||
        !CheckAddress("", address).ok())
      return Invalid("--http-listen must be HOST:PORT, got '", address, "'");
  }
  for (const std::string& origin : options.origins)
    TD_RETURN_IF_ERROR(http::CheckOriginForm(origin));
  return Validate(options.listen);
}

// Null without --http-listen.
absl::StatusOr<std::unique_ptr<http::Listener>> StartHttp(
    const ServeOptions& options, Api& api) {
  if (options.http_address.empty()) return nullptr;
  std::vector<http::Route> routes;
  for (const auto group :
       {http::RpcRoutes, http::LibreTranslateRoutes, http::PageRoutes})
    std::ranges::move(group(api), std::back_inserter(routes));
  return http::Listener::Start(
      {.address = options.http_address,
       .tls_certificate = options.listen.tls_certificate,
       .tls_key = options.listen.tls_key,
       .tls_client_ca = options.listen.tls_client_ca,
       .origins = options.origins,
       .stall_timeout = api.backend().stall_timeout,
       .most_connections = options.max_http_connections},
      std::move(routes));
}

// It pays for lazy set-up, and shows that the weights can translate.
absl::Status WarmUp(const std::shared_ptr<const Model>& model,
                    Scheduler& scheduler) {
  TranslateOptions options{.text = {.repair = false, .protect = false}};
  if (!model->prompts.empty()) {
    options.direction = model->prompts[0].direction;
    if (options.direction.source.empty())  // It may be half of a direction.
      options.direction.source = model->prompts.back().direction.source;
  }
  ScheduledTranslator translator(scheduler, {model, Priority::kBulk});
  return translator.Translate({"1. 2.", "3"}, options, {}).status();
}

absl::StatusOr<NamedModel> LoadAndWarmUp(const NamedModel& entry, Device device,
                                         Precision precision,
                                         const ServeOptions& options,
                                         Scheduler& scheduler) {
  const auto load = [&](const std::string& adapter)
      -> absl::StatusOr<std::shared_ptr<const Model>> {
    TD_ASSIGN_OR_RETURN(const LazyCheckpoint checkpoint,
                        OpenCheckpoint(entry.folder, adapter));
    for (const std::string& warning : checkpoint.info.warnings) Warn(warning);
    return PrepareModel(checkpoint, device, precision, options.backend);
  };
  TD_ASSIGN_OR_RETURN(
      NamedModel loaded,
      LoadModel(entry, options.direction, options.one_direction, load));
  TD_RETURN_IF_ERROR(About(entry.folder, WarmUp(loaded.model, scheduler)));
  for (const Scoped<Model>& adapted : loaded.adapted)
    TD_RETURN_IF_ERROR(About(entry.folder, WarmUp(adapted.value, scheduler)));
  return loaded;
}

void AnnounceModels(const ModelRegistry& registry, Telemetry& telemetry) {
  const std::vector<NamedModel> models = registry.List();
  telemetry.SetModels(models);
  for (const NamedModel& entry : models) {
    Note(absl::StrCat("model ", entry.name, ": ", entry.model->parameters,
                      " parameters, hash ", entry.model->hash.substr(0, 12),
                      ", backend ", entry.model->backend, ", precision ",
                      kPrecisionNames.Name(entry.model->precision)));
  }
}

void AnnouncePorts(const ListenOptions& bound, const http::Listener* web,
                   const Backend& backend, const LogQueue& log) {
  const auto warn_if_open = [&](const std::string& address) {
    if (IsLocalOnly(address) || !bound.tls_certificate.empty() ||
        !backend.token.empty())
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

void Reload(const ServeOptions& options, ModelRegistry& registry,
            Telemetry& telemetry) {
  absl::StatusOr<std::vector<NamedModel>> entries = options.read_models_again();
  if (entries.ok()) {
    const absl::Status fit = CheckSharedGlossaries(*entries, options.direction);
    if (!fit.ok()) entries = fit;
  }
  const bool has_list = entries.ok();
  if (!has_list) {
    Warn(absl::StrCat("keeping the old list of models: ",
                      MessageWithAdvice(entries.status())));
    entries = registry.List();
    for (NamedModel& entry : *entries) {
      entry.model = nullptr;
      entry.adapted.clear();
    }
  }
  const size_t count = entries->size();
  const std::vector<absl::Status> errors = registry.Reload(*std::move(entries));
  for (const absl::Status& error : errors)
    Warn(absl::StrCat("keeping the old model ", MessageWithAdvice(error)));
  malloc_trim(0);
  AnnounceModels(registry, telemetry);
  telemetry.CountReload(has_list && errors.empty());
  if (!errors.empty()) {
    Note(absl::StrCat("the reload failed for ", errors.size(), " of ", count,
                      " models"));
  } else {
    Note(has_list ? "reloaded" : "the reload failed for the list of models");
  }
}

bool IsRunning(const std::future<void>& work,
               std::chrono::milliseconds after = {}) {
  return work.valid() && work.wait_for(after) != std::future_status::ready;
}

std::future<void> StartReload(const ServeOptions& options,
                              ModelRegistry& registry, Telemetry& telemetry) {
  try {
    return std::async(std::launch::async, Reload, std::cref(options),
                      std::ref(registry), std::ref(telemetry));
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
  // `web` may be null.
  Stopper(RpcServer& rpc, http::Listener* web) : rpc_(&rpc), web_(web) {}

  std::future<void> Start(absl::Duration delay, absl::Duration grace) {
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
  StandbyThread of_rpcs_;
  StandbyThread of_both_;
};

absl::Status RunUntilStopped(
    const ServeOptions& options, Device device, Stopper& stopper,
    const std::function<std::future<void>()>& start_reload, Signals& signals,
    const LogQueue& log) {
  absl::Status outcome;
  std::future<void> reloading;
  while (outcome.ok() && !signals.stopping()) {
    if (!IsRunning(reloading) && signals.TakeReload())
      reloading = start_reload();
    signals.Wait(std::chrono::seconds(1));
    // After some errors, CUDA does no more work for a process. Only ending it
    // helps, so that whatever started the server starts another.
    if (!device.is_cpu()) outcome = gpu::CheckCard(device.gpu);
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
  TD_ASSIGN_OR_RETURN(const Device device, ChooseDevice(options.device));
  TD_ASSIGN_OR_RETURN(const Precision precision,
                      ChoosePrecision(options.precision, device));
  if (device.is_cpu() && options.backend != GpuBackend::kAuto) {
    return Invalid("--backend ", kGpuBackendNames.Name(options.backend),
                   " needs a GPU; a CPU has one backend");
  }
  if (!device.is_cpu()) ConfigureTorch(/*threads=*/1);
  Backend backend{.limits = options.limits,
                  .stall_timeout = absl::Seconds(options.stall_timeout)};
  if (!options.token_file.empty()) {
    TD_ASSIGN_OR_RETURN(backend.token, ReadToken(options.token_file));
  }

  TD_RETURN_IF_ERROR(CheckSharedGlossaries(options.models, options.direction));

  Telemetry telemetry(options.log_requests);
  const LogQueue log([&telemetry] { telemetry.CountDroppedLine(); });
  const int default_threads = device.is_cpu() ? UsableCpus() : 2;
  SchedulerOptions scheduling{
      .workers = options.threads > 0 ? options.threads : default_threads,
      .max_queued = options.max_queued};
  telemetry.Observe(scheduling);
  Scheduler scheduler(scheduling);
  auto loading = std::async(std::launch::async, [&] {
    return ModelRegistry::Create(options.models, [&](const NamedModel& entry) {
      return LoadAndWarmUp(entry, device, precision, options, scheduler);
    });
  });
  if (!signals.WaitFor(loading)) ExitAtOnce(log);
  TD_ASSIGN_OR_RETURN(const std::unique_ptr<ModelRegistry> registry,
                      loading.get());
  TD_RETURN_IF_ERROR(CheckDefault(registry->List(), options.direction));
  backend.models = registry.get();
  backend.scheduler = &scheduler;
  backend.telemetry = &telemetry;
  Api api(backend);

  TD_ASSIGN_OR_RETURN(const std::unique_ptr<RpcServer> server,
                      RpcServer::Start(options.listen, api));
  TD_ASSIGN_OR_RETURN(const std::unique_ptr<http::Listener> web,
                      StartHttp(options, api));
  if (!options.metrics_address.empty()) {
    TD_ASSIGN_OR_RETURN(const std::string address,
                        telemetry.Expose(options.metrics_address));
    Note("metrics on " + address);
  }
  Note(absl::StrCat("device ", device.Name(), ", precision ",
                    kPrecisionNames.Name(precision), ", threads ",
                    scheduling.workers, ", address ", server->bound().address));
  AnnounceModels(*registry, telemetry);
  Stopper stopper(*server, web.get());
  AnnouncePorts(server->bound(), web.get(), backend, log);
  return RunUntilStopped(
      options, device, stopper,
      [&] { return StartReload(options, *registry, telemetry); }, signals, log);
}

}  // namespace tokendrop
