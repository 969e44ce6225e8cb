#ifndef TOKENDROP_CORE_CLI_CONFIG_FILE_H_
#define TOKENDROP_CORE_CLI_CONFIG_FILE_H_

#include <CLI/CLI.hpp>
#include <memory>

namespace tokendrop {

// Reads --config as TOML for `app`, which must outlive the result. Keys outside
// a section belong to the subcommand being run, and other subcommands' sections
// are left alone. A file that is not TOML throws a ConfigError with the line.
std::shared_ptr<CLI::Config> NewConfigReader(const CLI::App& app);

}  // namespace tokendrop

#endif  // TOKENDROP_CORE_CLI_CONFIG_FILE_H_
