#ifndef TOKENDROP_FLAGS_COMMAND_LINE_H_
#define TOKENDROP_FLAGS_COMMAND_LINE_H_

#include <CLI/CLI.hpp>
#include <cstddef>
#include <functional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/str_join.h"
#include "base/names.h"

namespace tokendrop {

// The whole of a program's `main`. Lets `define` add flags, parses them along
// with --help, --version and --config, and calls the function that `define`
// returned. Prints an error as one line and gives the exit code: 0 done,
// 1 failed while running, 2 wrong usage or input, 3 GateNotMet.
using Action = std::function<absl::Status()>;
using Definition = absl::FunctionRef<Action(CLI::App& app)>;
int RunProgram(const char* name, int argc, char** argv,
               Definition define) noexcept;

// The same without printing, for a program that reads its --config file again.
absl::Status ParseAndRun(const char* name, int argc, char** argv,
                         Definition define);

// Refuses an empty value for `flag`, as an unset variable gives. Use it where
// that would turn a guard off. RunProgram does it for every number.
CLI::Option* RefuseEmpty(CLI::Option* flag);

// The error of a run that finished, with a result that misses a set threshold.
absl::Status GateNotMet(std::string_view message);

// Adds a flag that takes one of `names`, and gives `value` what `parse` makes
// of it. That returns an absl::StatusOr.
template <typename Target, typename Names, typename Parse>
CLI::Option* AddChoiceFlag(CLI::App& app, const std::string& flag,
                           Target& value, const Names& names, Parse parse,
                           const std::string& help) {
  const auto set = [&value, parse, flag](const std::string& text) {
    const auto parsed = parse(text);
    if (!parsed.ok()) {
      throw CLI::ValidationError(flag, std::string(parsed.status().message()));
    }
    value = *parsed;
  };
  return app.add_option_function<std::string>(flag, set, help)
      ->type_name(absl::StrJoin(names, "|"));
}

// The same for an enum. The help shows `value` as the default.
template <typename Enum, size_t N, typename Target>
CLI::Option* AddEnumFlag(CLI::App& app, const std::string& flag, Target& value,
                         const EnumNames<Enum, N>& names,
                         const std::string& help) {
  CLI::Option* option = AddChoiceFlag(
      app, flag, value, names.names,
      [&names](std::string_view name) { return names.Parse(name); }, help);
  if constexpr (std::is_same_v<Target, Enum>) {
    option->default_str(names.Name(value));
  }
  return option;
}

}  // namespace tokendrop

#endif  // TOKENDROP_FLAGS_COMMAND_LINE_H_
