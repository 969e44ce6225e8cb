#ifndef TOKENDROP_CLIENT_CLI_SYSTEM_FLAGS_H_
#define TOKENDROP_CLIENT_CLI_SYSTEM_FLAGS_H_

#include <vector>

#include "client/systems/system.h"
#include "core/cli/command_line.h"

namespace tokendrop {

void AddConnectionFlags(CLI::App& app, ConnectionOptions& options);

// The flags that name systems and say how to reach them. Must not move once it
// has added them.
class SystemFlags {
 public:
  // `with_reports` adds --report.
  void AddTo(CLI::App& app, bool with_reports);

  // After parsing: at least one, in the order given.
  absl::StatusOr<std::vector<SystemSpec>> Specs() const;

  absl::Duration command_timeout() const {
    return absl::Seconds(command_timeout_);
  }

  const SystemOptions& options() const { return options_; }

 private:
  void AddEngineFlags(CLI::App& app);
  void AddTextFlags(CLI::App& app);

  // What holds for a system unless a flag after it says otherwise.
  absl::StatusOr<SystemSpec> Common() const;

  const CLI::App* app_ = nullptr;
  SystemOptions options_;
  double command_timeout_ = absl::ToDoubleSeconds(CommandOptions().timeout);
  double request_timeout_ = absl::ToDoubleSeconds(EngineOptions().timeout);
  TextOptions text_;
  std::string glossary_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_CLI_SYSTEM_FLAGS_H_
