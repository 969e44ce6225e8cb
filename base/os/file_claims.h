#ifndef TOKENDROP_BASE_OS_FILE_CLAIMS_H_
#define TOKENDROP_BASE_OS_FILE_CLAIMS_H_

#include <string>
#include <vector>

#include "absl/status/status.h"

// The one list of the files that this process's command reads and writes. A
// claim fails, with InvalidArgument, if a file would be both written and used
// for something else, under any name or link, or if it is written and
// read-only. Pipes, terminals and devices overlap with nothing.
//
// Nothing can stay off the list:
// - RunProgram claims as inputs all flags that take a FILE or a DIR.
// - A command claims its outputs before any work. base/os/files.h writes to
//   no other path.
// - base/os/files.h opens no file for reading that is claimed as an output.
//
// Until BeginClaims, as in a library or a unit test, all is allowed.
// Thread-safe.
namespace tokendrop {

inline constexpr const char* kStandardInput = "standard input";

struct FileClaim {
  std::string name;  // For messages: as a rule, the flag.
  std::string path;  // Empty and "-" claim nothing.

  // For a folder: shell patterns for those of its files that are meant.
  std::vector<std::string> members;

  // For an output that is read and then updated: the inputs that it may be.
  std::vector<std::string> updates;
};

// Empties the list, and puts the three standard streams on it.
void BeginClaims();

absl::Status ClaimInput(const FileClaim& claim);

// Each takes the place of the input of the same name. Anything inside an output
// folder may be written.
absl::Status ClaimOutput(const FileClaim& claim);
absl::Status ClaimOutputFolder(const FileClaim& claim);

// For base/os/files.cc.
absl::Status CheckMayRead(const std::string& path);
absl::Status CheckMayWrite(const std::string& path);

}  // namespace tokendrop

#endif  // TOKENDROP_BASE_OS_FILE_CLAIMS_H_
