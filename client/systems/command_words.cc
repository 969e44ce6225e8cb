#include "client/systems/command_words.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/os/files.h"
#include "base/status.h"

namespace tokendrop {

absl::StatusOr<std::vector<std::string>> SplitCommand(
    std::string_view command) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (size_t i = 0; i < command.size(); ++i) {
    const char c = command[i];
    if (quote == 0 && absl::ascii_isspace(c)) {
      in_word = false;
      continue;
    }
    const bool starts_word = !std::exchange(in_word, true);
    if (starts_word && absl::StrContains("|&;<>", c)) {
      return Invalid("--command runs no shell, so '", command.substr(i, 1),
                     "' means nothing; quote it, or use sh -c '...'");
    }
    if (starts_word) words.emplace_back();
    const char next = i + 1 < command.size() ? command[i + 1] : '\0';
    if (c == '\\' && next != '\0' &&
        (quote == 0 || (quote == '"' && absl::StrContains("\"\\$`", next)))) {
      words.back() += command[++i];
    } else if (quote == 0 && (c == '"' || c == '\'')) {
      quote = c;
    } else if (c == quote) {
      quote = 0;
    } else {
      words.back() += c;
    }
  }
  if (quote != 0) return Invalid("--command has a quote that is not closed");
  if (words.empty()) return Invalid("--command is empty");
  return words;
}

absl::StatusOr<std::string> FindProgram(const std::string& name) {
  std::vector<std::string> folders = {""};
  if (!absl::StrContains(name, '/')) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets variables.
    const char* path = std::getenv("PATH");
    folders = absl::StrSplit(path == nullptr ? "/usr/bin:/bin" : path, ':');
  }
  for (const std::string& folder : folders) {
    std::string path = JoinPath(folder, name);
    std::error_code error;
    if (std::filesystem::is_regular_file(path, error) &&
        access(path.c_str(), X_OK) == 0) {
      return path;
    }
  }
  return absl::NotFoundError(
      absl::StrCat("cannot run ", name, ": no such executable file"));
}

}  // namespace tokendrop
