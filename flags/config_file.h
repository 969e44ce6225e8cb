#ifndef TOKENDROP_FLAGS_CONFIG_FILE_H_
#define TOKENDROP_FLAGS_CONFIG_FILE_H_

#include <CLI/CLI.hpp>
#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"

namespace tokendrop {

// Reads --config as TOML for `app`, which must outlive the result. Keys outside
// a section belong to the subcommand being run, and other subcommands' sections
// are left alone. A file that is not TOML throws a ConfigError with the line.
std::shared_ptr<CLI::Config> NewConfigReader(const CLI::App& app);

// One [[name]] table of a config file.
struct ConfigTable {
  size_t line = 0;
  std::vector<CLI::ConfigItem> items;
};

// Lets the config file give `command` [[`name`]] tables. Parsing fills
// `tables`, in the file's order.
void AddConfigTables(CLI::App& command, const std::string& name,
                     std::vector<ConfigTable>& tables);

// Sets the flags of `app`, which has parsed nothing yet, from `table`.
absl::Status ParseTable(const ConfigTable& table, CLI::App& app);

// What the config file gives the flags `others` next to `flag`, even if that
// has been replaced: in the same section, or failing that outside all sections,
// or failing that anywhere in the file. Empty if `flag` is typed.
std::vector<std::string> ValuesBeside(const CLI::App& command,
                                      const std::string& flag,
                                      const std::vector<std::string>& others);

// Whether `flag` is on the command line, as opposed to in the config file.
bool IsTyped(const CLI::App& command, const std::string& flag);

}  // namespace tokendrop

#endif  // TOKENDROP_FLAGS_CONFIG_FILE_H_
