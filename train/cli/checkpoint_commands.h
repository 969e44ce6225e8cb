#ifndef TOKENDROP_TRAIN_CLI_CHECKPOINT_COMMANDS_H_
#define TOKENDROP_TRAIN_CLI_CHECKPOINT_COMMANDS_H_

#include "flags/command_line.h"

// The commands of tokendrop-train that turn checkpoints into another. Each adds
// its arguments to `app`.
namespace tokendrop {

Action DefineAverage(CLI::App& app);
Action DefineExport(CLI::App& app);

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_CLI_CHECKPOINT_COMMANDS_H_
