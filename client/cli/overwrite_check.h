#ifndef TOKENDROP_CLIENT_CLI_OVERWRITE_CHECK_H_
#define TOKENDROP_CLIENT_CLI_OVERWRITE_CHECK_H_

#include <filesystem>
#include <string>
#include <system_error>
#include <vector>

#include "core/status.h"

namespace tokendrop {

// Refuses an --output that is one of `inputs`, under any name.
inline absl::Status CheckNotAnInput(const std::string& output,
                                    const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    std::error_code error;
    if (std::filesystem::is_regular_file(input, error) &&
        std::filesystem::equivalent(input, output, error)) {
      return Invalid("--output would replace the input ", input);
    }
  }
  return absl::OkStatus();
}

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_CLI_OVERWRITE_CHECK_H_
