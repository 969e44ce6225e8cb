// tokendrop-server: serves models over gRPC and HTTP.

#include <functional>
#include <memory>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/os/labelled_path.h"
#include "flags/command_line.h"
#include "flags/model_flags.h"
#include "proto/grpc_logging.h"
#include "server/cli/serve.h"

namespace tokendrop {
namespace {

constexpr const char* kProgram = "tokendrop-server";
constexpr const char* kExamples = R"(Examples:
  tokendrop-server --model google-t5/t5-small --http-listen 127.0.0.1:8080
  tokendrop-server --model de=models/en-de --model ro=models/en-ro \
      --listen 0.0.0.0:50051 --tls-cert server.pem --tls-key server.key

SIGHUP reloads the models, and takes their list from --config anew.
SIGTERM finishes the calls under way and exits.)";

void AddModelFlags(CLI::App& app, std::vector<std::string>& models,
                   ServeOptions& options) {
  app.add_option("--model", models,
                 "A model's folder, or its name on the hub; NAME defaults to "
                 "the last part of that")
      ->type_name("[NAME=]DIR")
      ->default_str("")
      ->required();
  AddAdapterFlag(app);
  RefuseEmpty(
      app.add_option("--glossary", CLI::callback_t(),
                     "Terms for the --model before it, or for all: a "
                     "term, a tab, its translation. With de= or en-de=, "
                     "for that direction; else for the default one"))
      ->type_name("[DIRECTION=]FILE")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  app.add_option(
      "--source-lang", options.engine.direction.source,
      "With --target-lang, the default direction of a model that has several; "
      "auto detects each text's language");
  app.add_option("--target-lang", options.engine.direction.target,
                 "A request may name other languages");
}

void AddSecurityFlags(CLI::App& app, ServeOptions& options) {
  const auto add = [&app](const char* flag, std::string& path,
                          const char* help) {
    return RefuseEmpty(app.add_option(flag, path, help))
        ->type_name("FILE")
        ->group("Security");
  };
  ListenOptions& listen = options.listen;
  CLI::Option* certificate =
      add("--tls-cert", listen.tls_certificate, "Certificate chain, in PEM");
  certificate->needs(
      add("--tls-key", listen.tls_key, "Its private key")->needs(certificate));
  add("--tls-client-ca", listen.tls_client_ca,
      "Demand client certificates that this authority signed")
      ->needs(certificate);
  add("--token-file", options.token_file, "Demand this bearer token");
}

void AddLimitFlags(CLI::App& app, ServeOptions& options) {
  Limits& limits = options.limits;
  const auto add = [&app](const char* flag, int64_t& most, const char* noun,
                          int64_t ceiling) {
    app.add_option(flag, most, absl::StrCat("The most ", noun))
        ->check(CLI::Range(int64_t{1}, ceiling).description(""))
        ->group("Limits");
  };
  add(limits.message_mib.flag, limits.message_mib.most, limits.message_mib.noun,
      2047);
  add(limits.beam.flag, limits.beam.most, limits.beam.noun, kMaxBeam);
  constexpr int64_t kHuge = int64_t{1} << 40;
  for (Limit* limit :
       {&limits.texts, &limits.examples, &limits.variants, &limits.rates,
        &limits.noisy_inputs, &limits.variant_mib, &limits.evaluations,
        &limits.references, &limits.work_mib, &limits.download_mib}) {
    add(limit->flag, limit->most, limit->noun, kHuge);
  }
  app.add_option("--max-wait", options.max_wait,
                 "Seconds in which a small call with no deadline is answered, "
                 "or else refused at once; a large one may wait ten times that")
      ->group("Limits");
  add("--max-queued", options.engine.queue.max_queued,
      "sentences waiting for Translate", kHuge);
  add("--max-http-connections", options.max_http_connections,
      "HTTP connections at once", kHuge);
}

// Takes "FILE", "de=FILE" and "en-pt-BR=FILE". A direction's target starts at
// its first subtag in lower case, since regions and scripts have capitals.
GlossaryFile ParseGlossary(const std::string& text) {
  const auto [label, path] = SplitLabel(text);
  if (label.empty()) return {.path = path};
  Direction direction{.target = label};
  for (size_t at = label.find('-'); at != std::string::npos;
       at = label.find('-', at + 1)) {
    if (!absl::ascii_islower(label[at + 1])) continue;
    direction = {label.substr(0, at), label.substr(at + 1)};
    break;
  }
  if (direction.source == "any") direction.source.clear();
  return {.path = path, .direction = direction};
}

// One before every --model, as those of a --config file are, is for all.
void AddGlossaries(const CLI::App& app, std::vector<ModelSpec>& models) {
  size_t seen = 0;
  for (const auto& [flag, value] : InOrder(app, {"--glossary", "--model"})) {
    if (flag == "--model") {
      ++seen;
      continue;
    }
    GlossaryFile file = ParseGlossary(value);
    file.is_for_all = seen == 0;
    for (size_t i = 0; i < models.size(); ++i) {
      if (file.is_for_all || i + 1 == seen)
        models[i].glossaries.push_back(file);
    }
  }
}

// `use` is given the options once they are parsed.
Action Define(CLI::App& app,
              const std::function<absl::Status(ServeOptions)>& use) {
  app.description("Serves translation models over gRPC and HTTP.");
  app.footer(kExamples);
  auto options = std::make_shared<ServeOptions>();
  auto models = std::make_shared<std::vector<std::string>>();
  AddModelFlags(app, *models, *options);
  app.add_option("--listen", options->listen.address,
                 "HOST:PORT or unix:PATH; port 0 takes a free one");
  CLI::Option* http =
      app.add_option(
             "--http-listen", options->http_address,
             "Also serve JSON, LibreTranslate's protocol and a page here")
          ->type_name("HOST:PORT");
  app.add_option("--allow-origin", options->origins,
                 "Let pages of this origin call over HTTP; * is any")
      ->type_name("ORIGIN")
      ->default_str("")
      ->group("Security")
      ->needs(http);
  app.add_option("--device", options->engine.device,
                 "auto, cpu, cuda or cuda:N");
  AddEnumFlag(app, "--precision", options->engine.precision, kPrecisionNames,
              "auto is fp32 on a CPU, and on a GPU fp16 if the model fits it, "
              "else bf16; int8 is for a CPU");
  AddEnumFlag(app, "--backend", options->engine.backend, kGpuBackendNames,
              "On a GPU: LibTorch's operations, or our own CUDA kernels");
  app.add_option("--threads", options->engine.threads,
                 "Decoding threads; 0 is every usable core");
  app.add_option("--metrics-listen", options->metrics_address,
                 "Serve Prometheus metrics here")
      ->type_name("HOST:PORT");
  app.add_option("--health-listen", options->listen.health_address,
                 "Serve health alone here, in plaintext")
      ->type_name("HOST:PORT");
  app.add_option("--shutdown-delay", options->shutdown_delay,
                 "Seconds to serve on after health turns NOT_SERVING");
  app.add_option("--shutdown-grace", options->shutdown_grace,
                 "Seconds after that for running calls to finish");
  app.add_option("--stall-timeout", options->stall_timeout,
                 "Seconds after which a peer that stalls is cut off");
  app.add_option("--download-timeout", options->download_timeout,
                 "Seconds for which a result of /translate_file is kept");
  app.add_option(
      "--max-connection-age", options->listen.max_connection_age,
      "Seconds after which clients look for replicas anew; 0 is never");
  app.add_flag_callback(
      "--no-request-log", [options] { options->log_requests = false; },
      "Log no line for each request");
  AddSecurityFlags(app, *options);
  AddLimitFlags(app, *options);
  return [&app, options, models, use] {
    TD_ASSIGN_OR_RETURN(const auto adapters, AdaptersOfEachModel(app));
    for (size_t i = 0; i < adapters.size(); ++i) {
      const auto [name, folder] = SplitLabel((*models)[i]);
      options->models.push_back({folder, name, adapters[i]});
    }
    AddGlossaries(app, options->models);
    return use(*options);
  };
}

absl::StatusOr<std::vector<ModelSpec>> ReadModelsAgain(int argc, char** argv) {
  std::vector<ModelSpec> models;
  TD_RETURN_IF_ERROR(ParseAndRun(kProgram, argc, argv, [&](CLI::App& app) {
    return Define(app, [&](ServeOptions options) {
      models = std::move(options.models);
      return absl::OkStatus();
    });
  }));
  if (models.empty()) return Invalid("the --config file names no model");
  return models;
}

int Main(int argc, char** argv) {
  return RunProgram(kProgram, argc, argv, [=](CLI::App& app) {
    return Define(app, [=](ServeOptions options) {
      options.read_models_again = [=] { return ReadModelsAgain(argc, argv); };
      SilenceGrpcLogs();
      return Serve(options);
    });
  });
}

}  // namespace
}  // namespace tokendrop

int main(int argc, char** argv) { return tokendrop::Main(argc, argv); }
