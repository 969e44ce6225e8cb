#ifndef TOKENDROP_CLIENT_CLI_COMMANDS_H_
#define TOKENDROP_CLIENT_CLI_COMMANDS_H_

#include "flags/command_line.h"

// Each adds the flags of one subcommand to `app` and returns what runs it.
namespace tokendrop {

Action DefineTranslate(CLI::App& app);
Action DefineEval(CLI::App& app);
Action DefineMerge(CLI::App& app);
Action DefineNoise(CLI::App& app);
Action DefineScore(CLI::App& app);
Action DefinePull(CLI::App& app);
Action DefineModels(CLI::App& app);
Action DefineHealth(CLI::App& app);

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_CLI_COMMANDS_H_
