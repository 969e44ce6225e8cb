#ifndef TOKENDROP_TRAIN_EXPORT_COMMAND_H_
#define TOKENDROP_TRAIN_EXPORT_COMMAND_H_

#include "core/command_line.h"

namespace tokendrop {

// Adds the arguments of `tokendrop-train export` to `app`.
Action DefineExport(CLI::App& app);

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_EXPORT_COMMAND_H_
