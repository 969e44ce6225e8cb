// tokendrop._engine. client/python/src/tokendrop has its types in _engine.pyi,
// and in runner.py its only caller.
//
// No C++ exception leaves this module. In the wheel it has a C++ library of its
// own, and nanobind's other half has the system's.

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <atomic>
#include <exception>
#include <filesystem>
#include <new>
#include <optional>
#include <tuple>

#include "base/unicode.h"
#include "flags/hub/locate.h"
#include "proto/rpc_status.h"
#include "server/python/service.h"

namespace tokendrop {
namespace {

namespace nb = nanobind;
using Path = std::filesystem::path;

// Its folder or its name on the hub, the name to give it, and its adapters.
using GivenModel = std::tuple<Path, std::string, std::vector<Path>>;

// The name of a status's code, its message, and its details as gRPC sends them.
using Outcome = std::tuple<std::string, std::string, nb::bytes>;

struct Settings {
  Path prefix;
  Path python;
  std::string device;
  std::string precision;
  int threads = 0;
  std::string source_language;
  std::string target_language;
};

class PythonCall {
 public:
  explicit PythonCall(std::optional<double> seconds)
      : context_{.cancelled = [this] { return is_cancelled_.load(); }} {
    if (seconds) context_.deadline = absl::Now() + absl::Seconds(*seconds);
  }

  const CallContext& context() const { return context_; }
  void Cancel() { is_cancelled_ = true; }

 private:
  std::atomic<bool> is_cancelled_ = false;
  CallContext context_;
};

Outcome WithoutGil(absl::FunctionRef<absl::Status()> work) {
  absl::Status status;
  try {
    const nb::gil_scoped_release release;
    status = work();
  } catch (const std::bad_alloc&) {
    status = absl::ResourceExhaustedError("out of memory");
  } catch (const std::exception& error) {
    status = absl::InternalError(error.what());
  }
  const grpc::Status sent = ToGrpc(status);
  const std::string details = sent.error_details();
  return {absl::StatusCodeToString(status.code()), sent.error_message(),
          nb::bytes(details.data(), details.size())};
}

class PythonService {
 public:
  Outcome Open(const std::vector<GivenModel>& models, const Settings& settings,
               const PythonCall& call) {
    return WithoutGil([&]() -> absl::Status {
      EngineOptions options{
          .device = settings.device,
          .threads = settings.threads,
          .direction = {settings.source_language, settings.target_language}};
      TD_ASSIGN_OR_RETURN(
          options.precision,
          About("`precision`", kPrecisionNames.Parse(settings.precision)));
      std::vector<ModelSpec> specs;
      specs.reserve(models.size());
      for (const auto& [model, name, adapters] : models)
        specs.push_back({model, name, {adapters.begin(), adapters.end()}});
      TD_ASSIGN_OR_RETURN(
          specs,
          LocateAll(specs, {settings.prefix, settings.python}, call.context()));
      TD_ASSIGN_OR_RETURN(service_, LocalService::Open(specs, options));
      return absl::OkStatus();
    });
  }

  std::vector<std::string> Warnings() const {
    if (service_ == nullptr) return {};  // Closed as soon as it was open.
    std::vector<std::string> warnings = service_->warnings();
    for (std::string& warning : warnings) warning = Printable(warning);
    return warnings;
  }

  Outcome Answer(const std::string& rpc, const nb::bytes& request,
                 const PythonCall& call, const nb::callable& send) {
    const std::string_view bytes(request.c_str(), request.size());
    const auto pass_on = [&send](const std::string& message) {
      const nb::gil_scoped_acquire acquire;
      send(nb::bytes(message.data(), message.size()));
    };
    return WithoutGil(
        [&] { return service_->Answer(rpc, bytes, call.context(), pass_on); });
  }

  void Close() { service_.reset(); }

  // After a fork there are no workers, for which Close would wait for ever.
  void Abandon() { std::ignore = service_.release(); }

 private:
  std::unique_ptr<LocalService> service_;
};

void DefineModule(nb::module_& module) {
  nb::class_<Settings>(module, "Settings")
      .def(nb::init<Path, Path, std::string, std::string, int, std::string,
                    std::string>(),
           nb::arg("prefix"), nb::arg("python"), nb::arg("device"),
           nb::arg("precision"), nb::arg("threads"), nb::arg("source_language"),
           nb::arg("target_language"));
  nb::class_<PythonCall>(module, "Call")
      .def(nb::init<std::optional<double>>(), nb::arg("seconds").none())
      .def("cancel", &PythonCall::Cancel);
  nb::class_<PythonService>(module, "Service")
      .def(nb::init<>())
      .def("open", &PythonService::Open)
      .def("warnings", &PythonService::Warnings)
      .def("answer", &PythonService::Answer)
      .def("close", &PythonService::Close)
      .def("abandon", &PythonService::Abandon);
  // A daemon thread may hold an Engine when the interpreter ends.
  nb::set_leak_warnings(false);
}

}  // namespace
}  // namespace tokendrop

// NOLINTNEXTLINE(bugprone-*,performance-*): nanobind's own code.
NB_MODULE(_engine, module) { tokendrop::DefineModule(module); }
