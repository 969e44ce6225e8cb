#ifndef TOKENDROP_CLIENT_CLI_SYSTEM_FLAGS_H_
#define TOKENDROP_CLIENT_CLI_SYSTEM_FLAGS_H_

#include <string>
#include <vector>

#include "client/systems/open_system.h"
#include "flags/command_line.h"
#include "flags/config_file.h"

namespace tokendrop {

// The flags that name systems and say how to reach them, and the config file's
// [[system]] tables. Must not move once it has added them.
class SystemFlags {
 public:
  // `with_reports` adds --report.
  void AddTo(CLI::App& app, bool with_reports);

  // After parsing: at least one, in the order given, those of tables first.
  absl::StatusOr<std::vector<SystemSpec>> Specs() const;

  absl::Duration command_timeout() const {
    return absl::Seconds(command_timeout_);
  }

 private:
  void AddFlags(CLI::App& app, bool with_reports);
  void AddHttpFlags(CLI::App& app);
  void AddTextFlags(CLI::App& app);

  // What holds for a system unless a flag after it says otherwise.
  absl::StatusOr<SystemSpec> Common() const;

  // Adds the systems that flags name to `specs`, and hands out the secrets.
  absl::Status AddNamed(SystemSpec common,
                        std::vector<SystemSpec>& specs) const;

  // `text` is that of Common, with the glossary read.
  absl::StatusOr<SystemSpec> FromTable(const ConfigTable& table,
                                       const TextOptions& text) const;

  const CLI::App* app_ = nullptr;
  std::vector<ConfigTable> tables_;
  ConnectionOptions connection_;  // With no token.
  EngineOptions engine_;
  double command_timeout_ = absl::ToDoubleSeconds(CommandOptions().timeout);
  double request_timeout_ = absl::ToDoubleSeconds(HttpOptions().timeout);
  TextOptions text_;
  std::string glossary_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_CLI_SYSTEM_FLAGS_H_
