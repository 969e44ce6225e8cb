#ifndef TOKENDROP_CLIENT_CLI_CONNECTION_FLAGS_H_
#define TOKENDROP_CLIENT_CLI_CONNECTION_FLAGS_H_

#include "client/connection.h"
#include "flags/command_line.h"

namespace tokendrop {

// Adds the flags for all of `options` but the token.
void AddTransportFlags(CLI::App& app, ConnectionOptions& options);

// Adds --token-file too, for a command that calls just one --server.
void AddConnectionFlags(CLI::App& app, ConnectionOptions& options);

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_CLI_CONNECTION_FLAGS_H_
