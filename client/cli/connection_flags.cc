#include "client/cli/connection_flags.h"

#include <algorithm>
#include <string>
#include <vector>

#include "client/systems/secrets.h"
#include "flags/config_file.h"
#include "flags/read_flags.h"

namespace tokendrop {

void AddTransportFlags(CLI::App& app, ConnectionOptions& options) {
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
           app.add_flag("--allow-plaintext", options.allow_plaintext,
                        "Let a token or key go beyond loopback with no TLS"),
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

void AddConnectionFlags(CLI::App& app, ConnectionOptions& options) {
  const auto set_token = [&app, &options](const std::string& file) {
    // The config file's token is for the config file's server.
    const std::vector<std::string> named =
        ValuesBeside(app, "--token-file", {"--server"});
    const std::vector<std::string>& chosen =
        app.get_option("--server")->results();
    const auto is_chosen = [&chosen](const std::string& server) {
      return AddressIn(server) == AddressIn(chosen[0]);
    };
    if (chosen.empty() || std::ranges::all_of(named, is_chosen))
      options.token_file = file;
  };
  RefuseEmpty(app.add_option_function<std::string>("--token-file", set_token,
                                                   "Send this bearer token"))
      ->type_name("FILE")
      ->group("Connection");
  AddTransportFlags(app, options);
}

}  // namespace tokendrop
