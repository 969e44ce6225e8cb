#ifndef TOKENDROP_TRAIN_CLI_HARDEN_COMMAND_H_
#define TOKENDROP_TRAIN_CLI_HARDEN_COMMAND_H_

#include "flags/command_line.h"

namespace tokendrop {

Action DefineHarden(CLI::App& app);

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_CLI_HARDEN_COMMAND_H_
