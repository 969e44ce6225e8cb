#ifndef TOKENDROP_TRAIN_CLI_COMMANDS_H_
#define TOKENDROP_TRAIN_CLI_COMMANDS_H_

#include "flags/command_line.h"

// The commands of tokendrop-train. Each adds its arguments to `app`.
namespace tokendrop {

Action DefineHarden(CLI::App& app);
Action DefineAverage(CLI::App& app);
Action DefineExport(CLI::App& app);

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_CLI_COMMANDS_H_
