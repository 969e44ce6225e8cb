#include "server/cli/serve.h"

#include <csignal>
#include <iostream>
#include <memory>
#include <utility>

#include "core/os/cpu_count.h"
#include "core/os/files.h"
#include "core/os/progress.h"
#include "model/backends/cuda/card.h"
#include "model/choose_device.h"
#include "model/open.h"
#include "proto/address.h"

namespace tokendrop {
namespace {

// Threads started later inherit the mask, so only our loop sees these signals.
// Shutting gRPC down from a handler would deadlock.
sigset_t BlockSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGHUP, SIGINT, SIGTERM})
    sigaddset(&signals, number);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  // A log that nobody reads any more must not end the server.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  return signals;
}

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
  return Validate(options.listen);
}

absl::StatusOr<std::shared_ptr<const Model>> WithDefault(
    Model model, const Direction& wanted) {
  if (wanted != Direction()) {
    TD_ASSIGN_OR_RETURN(const Prompt prompt, model.PromptFor(wanted));
    model.source_language = prompt.direction.source;
    model.target_language = prompt.direction.target;
  }
  return std::make_shared<const Model>(std::move(model));
}

// The warm-up pays for lazy set-up, and shows that the weights can translate.
absl::StatusOr<std::shared_ptr<const Model>> LoadAndWarmUp(
    const NamedModel& entry, Device device, Precision precision,
    const ServeOptions& options, Scheduler& scheduler) {
  const std::string& folder = entry.folder;
  TD_ASSIGN_OR_RETURN(const LazyCheckpoint checkpoint,
                      OpenCheckpoint(folder, entry.adapter));
  TD_ASSIGN_OR_RETURN(
      auto model, PrepareModel(checkpoint, device, precision, options.backend));
  SearchOptions search;
  if (!model->prompts.empty()) {
    search.direction = model->prompts[0].direction;
    if (search.direction.source.empty())  // It may be half of a direction.
      search.direction.source = model->prompts.back().direction.source;
    TD_ASSIGN_OR_RETURN(model,
                        About(folder, WithDefault(*model, options.direction)));
  }
  ScheduledTranslator translator(scheduler, {model, Priority::kBulk});
  TD_RETURN_IF_ERROR(
      About(folder, translator.Translate({"1. 2.", "3"}, search, {}).status()));
  return model;
}

void AnnounceModels(const ModelRegistry& registry, Telemetry& telemetry) {
  const std::vector<NamedModel> models = registry.List();
  telemetry.SetModels(models);
  for (const NamedModel& entry : models) {
    Note(absl::StrCat("model ", entry.name, ": ", entry.model->parameters,
                      " parameters, hash ", entry.model->hash.substr(0, 12),
                      ", backend ", entry.model->backend));
  }
}

void AnnouncePorts(const ListenOptions& bound, const Backend& backend) {
  if (!IsLocalOnly(bound.address) && bound.tls_certificate.empty() &&
      backend.token.empty()) {
    Warn(absl::StrCat("anyone who can reach ", bound.address,
                      " can use this server, and text travels unencrypted; see "
                      "--tls-cert and --token-file"));
  }
  if (!bound.health_address.empty()) Note("health on " + bound.health_address);
  // Programs that start a server wait for this line.
  std::cout << "listening on " << bound.address << '\n' << std::flush;
}

// After some errors, CUDA does no more work for a process. Only ending it
// helps, so that whatever started the server starts another.
absl::Status ReloadUntilStopped(const sigset_t& signals, Device device,
                                ModelRegistry& registry, Telemetry& telemetry) {
  constexpr timespec kBetweenChecks = {.tv_sec = 1};
  while (true) {
    const int number = sigtimedwait(&signals, nullptr, &kBetweenChecks);
    if (number == SIGINT || number == SIGTERM) return absl::OkStatus();
    if (!device.is_cpu()) TD_RETURN_IF_ERROR(gpu::CheckCard(device.gpu));
    if (number != SIGHUP) continue;
    for (const absl::Status& error : registry.Reload()) {
      Warn(absl::StrCat("keeping the old model ", error.message()));
    }
    AnnounceModels(registry, telemetry);
    Note("reloaded");
  }
}

}  // namespace

absl::Status Serve(const ServeOptions& options) {
  const sigset_t signals = BlockSignals();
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

  Telemetry telemetry(options.log_requests);
  const int default_threads = device.is_cpu() ? UsableCpus() : 2;
  SchedulerOptions scheduling{
      .workers = options.threads > 0 ? options.threads : default_threads,
      .max_queued = options.max_queued};
  telemetry.Observe(scheduling);
  Scheduler scheduler(scheduling);
  TD_ASSIGN_OR_RETURN(
      const std::unique_ptr<ModelRegistry> registry,
      ModelRegistry::Create(
          options.models, options.adapters, [&](const NamedModel& entry) {
            return LoadAndWarmUp(entry, device, precision, options, scheduler);
          }));
  backend.models = registry.get();
  backend.scheduler = &scheduler;
  backend.telemetry = &telemetry;

  TD_ASSIGN_OR_RETURN(const std::unique_ptr<RpcServer> server,
                      RpcServer::Start(options.listen, backend));
  if (!options.metrics_address.empty()) {
    TD_ASSIGN_OR_RETURN(const std::string address,
                        telemetry.Expose(options.metrics_address));
    Note("metrics on " + address);
  }
  Note(absl::StrCat("device ", device.Name(), ", precision ",
                    kPrecisionNames.Name(precision), ", threads ",
                    scheduling.workers, ", address ", server->bound().address));
  AnnounceModels(*registry, telemetry);
  AnnouncePorts(server->bound(), backend);

  absl::Status outcome =
      ReloadUntilStopped(signals, device, *registry, telemetry);
  Note("shutting down");
  server->Shutdown(absl::Seconds(outcome.ok() ? options.shutdown_delay : 0),
                   absl::Seconds(options.shutdown_grace));
  return outcome;
}

}  // namespace tokendrop
