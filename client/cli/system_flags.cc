#include "client/cli/system_flags.h"

#include <map>
#include <string>
#include <utility>

#include "core/cli/model_flags.h"
#include "core/cli/read_flags.h"
#include "core/os/progress.h"

namespace tokendrop {
namespace {

using Kind = SystemSpec::Kind;

}  // namespace

void AddConnectionFlags(CLI::App& app, ConnectionOptions& options) {
  CLI::Option* certificate = AddFileFlag(
      app, "--tls-cert", options.tls_certificate, "Client certificate, in PEM");
  CLI::Option* key =
      AddFileFlag(app, "--tls-key", options.tls_key, "Its private key");
  for (CLI::Option* flag : {
           certificate->needs(key),
           key->needs(certificate),
           app.add_flag("--tls", options.tls,
                        "Use TLS, trusting the system's authorities"),
           AddFileFlag(app, "--tls-ca", options.tls_ca,
                       "Use TLS, trusting this authority"),
           AddFileFlag(app, "--token-file", options.token_file,
                       "Send this bearer token"),
           app.add_option_function<double>(
                  "--retry-for",
                  [&options](double s) {
                    options.retry_for = absl::Seconds(s);
                  },
                  "Seconds to wait for a server that went away")
               ->default_str(
                   absl::StrCat(absl::ToDoubleSeconds(options.retry_for))),
       }) {
    RefuseEmpty(flag)->group("Connection");
  }
}

void SystemFlags::AddTo(CLI::App& app, bool with_reports) {
  app_ = &app;
  const auto add = [&app](const char* flag, const char* type,
                          const char* help) {
    // The values stay in the option, for Specs.
    return app.add_option(flag, CLI::callback_t(), help)
        ->type_name(type)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
        ->group("System");
  };
  add("--model", "[LABEL=]DIR",
      "A checkpoint or published model, served privately");
  AddAdapterFlag(app)->group("System");
  add("--server", "[LABEL=]TARGET[#MODEL]", "A running tokendrop-server");
  add("--command", "'PROGRAM ARGS'",
      "A program that writes a line for each line it reads");
  if (with_reports) {
    add("--report", "[LABEL=]FILE[#SYSTEM]",
        "A system from a saved JSON report");
    add("--label", "NAME", "Names the system before it");
  }
  add("--unk-word", "TEXT", "How the --command before it spells <unk>");
  app.add_option("--command-timeout", command_timeout_,
                 "Seconds of silence after which a --command has hung")
      ->group("System");
  for (const std::string flag :
       {"--device", "--precision", "--backend", "--threads"}) {
    app.add_option_function<std::string>(
           flag,
           [this, flag](const std::string& value) {
             options_.server_flags.push_back(absl::StrCat(flag, "=", value));
           },
           "For the server of a --model")
        ->group("System");
  }
  AddConnectionFlags(app, options_.connection);
}

absl::StatusOr<std::vector<SystemSpec>> SystemFlags::Specs() const {
  TD_RETURN_IF_ERROR(
      CheckRange("--command-timeout", command_timeout_, 1e-3, 1e9));
  const std::map<std::string, Kind> kinds = {{"--report", Kind::kReport},
                                             {"--server", Kind::kServer},
                                             {"--model", Kind::kModel},
                                             {"--command", Kind::kCommand}};
  TD_ASSIGN_OR_RETURN(const auto adapters, AdapterOfEachModel(*app_));
  auto adapter = adapters.begin();
  std::vector<SystemSpec> specs;
  // Said before any --command, --unk-word holds for all of them.
  CommandOptions command{.timeout = absl::Seconds(command_timeout_)};
  for (const auto& [flag, value] :
       InOrder(*app_, {"--report", "--server", "--model", "--command",
                       "--label", "--unk-word"})) {
    if (kinds.contains(flag)) {
      specs.push_back(
          {.kind = kinds.at(flag), .text = value, .command = command});
      if (flag == "--model") specs.back().adapter = *adapter++;
    } else if (flag == "--unk-word") {
      const bool follows =
          !specs.empty() && specs.back().kind == Kind::kCommand;
      (follows ? specs.back().command : command).unknown_word = value;
    } else if (specs.empty()) {
      return Invalid("--label must come after the system that it names");
    } else {
      specs.back().label = value;
    }
  }
  if (specs.empty()) {
    return Invalid("name a system with --model, --server or --command");
  }
  if (!options_.server_flags.empty() &&
      std::ranges::count(specs, Kind::kModel, &SystemSpec::kind) == 0) {
    Warn(
        "--device, --precision, --backend and --threads apply only to a "
        "--model, and are ignored");
  }
  return specs;
}

std::vector<std::string> SystemFlags::CommandsWithoutUnknownWord() const {
  std::vector<std::string> commands;
  std::string system;  // The flag of the last one.
  bool all_have_one = false;
  bool last_is_listed = false;
  for (const auto& [flag, value] : InOrder(
           *app_,
           {"--report", "--server", "--model", "--command", "--unk-word"})) {
    if (flag != "--unk-word") {
      system = flag;
      last_is_listed = flag == "--command" && !all_have_one;
      if (last_is_listed) commands.push_back(value);
    } else if (system != "--command") {
      all_have_one = true;
    } else if (std::exchange(last_is_listed, false)) {
      commands.pop_back();
    }
  }
  return commands;
}

}  // namespace tokendrop
