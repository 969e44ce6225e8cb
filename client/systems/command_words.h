#ifndef TOKENDROP_CLIENT_SYSTEMS_COMMAND_WORDS_H_
#define TOKENDROP_CLIENT_SYSTEMS_COMMAND_WORDS_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace tokendrop {

// Splits a command at spaces, honouring quotes and backslashes as a shell does.
// Nothing is expanded, and pipes and redirections are refused.
absl::StatusOr<std::vector<std::string>> SplitCommand(std::string_view command);

// The file that a shell would run for `name`.
absl::StatusOr<std::string> FindProgram(const std::string& name);

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_SYSTEMS_COMMAND_WORDS_H_
