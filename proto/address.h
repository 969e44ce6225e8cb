#ifndef TOKENDROP_PROTO_ADDRESS_H_
#define TOKENDROP_PROTO_ADDRESS_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"

// Addresses to listen on: HOST:PORT, unix:PATH or unix-abstract:NAME.
namespace tokendrop {

// Also refuses a Unix socket that another server is answering on, which gRPC
// would silently take over.
absl::Status CheckAddress(std::string_view flag, const std::string& address);

// Whether the address, or every address of a gRPC target, is loopback or a Unix
// socket.
bool IsLocalOnly(std::string_view address);

// `address` with the port that was really bound, as port 0 leaves it open.
std::string WithPort(std::string_view address, int port);

absl::Status CannotListen(std::string_view flag, std::string_view address);

}  // namespace tokendrop

#endif  // TOKENDROP_PROTO_ADDRESS_H_
