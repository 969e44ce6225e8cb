#include "flags/file_flags.h"

#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/os/file_claims.h"
#include "base/os/files.h"
#include "base/os/labelled_path.h"
#include "base/status.h"

namespace tokendrop {
namespace {

// A report or a translation may lie beside these.
std::vector<std::string> ModelFiles() {
  return {"config.json",
          "*_config.json",
          "*.safetensors",
          "*model*.bin",
          "*.index.json",
          "*.spm",
          "*.model",
          "*vocab.json",
          "tokenizer.json",
          "added_tokens.json",
          "special_tokens_map.json",
          "tokendrop.json"};
}

absl::Status ClaimWords(const std::string& flag, const std::string& command) {
  for (const std::string_view word :
       absl::StrSplit(command, absl::ByAnyChar(" \t'\"="))) {
    const std::string path(word);
    // A bare word such as "de" may be a file's name by chance.
    if (path.find_first_of("./") != std::string::npos && PathExists(path) &&
        !path.starts_with("/dev/"))
      TD_RETURN_IF_ERROR(ClaimInput({.name = flag, .path = path}));
  }
  return absl::OkStatus();
}

absl::Status ClaimFilesOfValue(const std::string& flag, const std::string& type,
                               const std::string& value) {
  if (absl::StrContains(type, "PROGRAM")) return ClaimWords(flag, value);
  const bool is_folder = absl::StrContains(type, "DIR");
  if (!is_folder && !absl::StrContains(type, "FILE")) return absl::OkStatus();
  FileClaim claim{.name = flag, .path = value};
  if (is_folder || absl::StrContains(type, "=]"))
    claim.path = SplitLabel(value).value;
  if (absl::StrContains(type, "[#"))
    claim.path = claim.path.substr(0, claim.path.find('#'));
  if (is_folder) claim.members = ModelFiles();
  return ClaimInput(claim);
}

}  // namespace

absl::Status ClaimFilesOfFlags(const CLI::App& app) {
  for (const CLI::Option* flag : app.get_options()) {
    for (const std::string& value : flag->results()) {
      TD_RETURN_IF_ERROR(
          ClaimFilesOfValue(flag->get_name(), flag->get_type_name(), value));
    }
  }
  for (const CLI::App* command : app.get_subcommands())
    TD_RETURN_IF_ERROR(ClaimFilesOfFlags(*command));
  return absl::OkStatus();
}

}  // namespace tokendrop
