#ifndef TOKENDROP_FLAGS_MODEL_FLAGS_H_
#define TOKENDROP_FLAGS_MODEL_FLAGS_H_

#include <CLI/CLI.hpp>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

namespace tokendrop {

// The values of the flags with the names in `wanted`, in the order typed. Those
// from a --config file come first, flag by flag.
std::vector<std::pair<std::string, std::string>> InOrder(
    const CLI::App& app, const std::vector<std::string>& wanted);

// Adds --adapter, which belongs to the --model before it.
CLI::Option* AddAdapterFlag(CLI::App& app);

// A list of folders for each --model.
absl::StatusOr<std::vector<std::vector<std::string>>> AdaptersOfEachModel(
    const CLI::App& app);

}  // namespace tokendrop

#endif  // TOKENDROP_FLAGS_MODEL_FLAGS_H_
