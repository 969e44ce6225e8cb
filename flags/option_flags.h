#ifndef TOKENDROP_FLAGS_OPTION_FLAGS_H_
#define TOKENDROP_FLAGS_OPTION_FLAGS_H_

#include <string>
#include <string_view>
#include <vector>

#include "api/options.h"
#include "flags/command_line.h"

// The flags that follow from the lists in api/options.h.
namespace tokendrop {

void AddSearchFlags(CLI::App& app, SearchOptions& search);

// Adds a flag for each switch of TextOptions, such as --no-split, and --raw.
// They set nothing, as each may be meant for one system among several.
void AddTextSwitches(CLI::App& app);

// The names of those flags.
std::vector<std::string> TextSwitches();

void ApplyTextSwitch(std::string_view flag, TextOptions& text);

}  // namespace tokendrop

#endif  // TOKENDROP_FLAGS_OPTION_FLAGS_H_
