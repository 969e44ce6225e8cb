#ifndef TOKENDROP_SERVER_CLI_OPEN_FILES_H_
#define TOKENDROP_SERVER_CLI_OPEN_FILES_H_

#include <cstdint>

namespace tokendrop {

// The most connections on each port. Together they leave files for a reload,
// so that a crowd on one port takes nothing from the rest.
struct PortShares {
  int64_t grpc = 0;
  int64_t health = 0;
  int64_t http = 0;
  int64_t metrics = 0;
};

// Raises the process's soft limit on open files to its hard one, and divides
// that. HTTP gets at most `http_wanted`.
PortShares ShareOpenFiles(int64_t http_wanted);

}  // namespace tokendrop

#endif  // TOKENDROP_SERVER_CLI_OPEN_FILES_H_
