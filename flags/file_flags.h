#ifndef TOKENDROP_FLAGS_FILE_FLAGS_H_
#define TOKENDROP_FLAGS_FILE_FLAGS_H_

#include <CLI/CLI.hpp>

#include "absl/status/status.h"

namespace tokendrop {

// Claims as inputs what the parsed flags of `app` and its subcommand name; see
// base/os/file_claims.h. The type that --help shows says how a value is read:
//
//   FILE             a file
//   DIR              the files of a model or an adapter in a folder
//   [LABEL=]..[#..]  the same, without these parts
//   PROGRAM ARGS     each word that looks like a path
absl::Status ClaimFilesOfFlags(const CLI::App& app);

}  // namespace tokendrop

#endif  // TOKENDROP_FLAGS_FILE_FLAGS_H_
