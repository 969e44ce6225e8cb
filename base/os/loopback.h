#ifndef TOKENDROP_BASE_OS_LOOPBACK_H_
#define TOKENDROP_BASE_OS_LOOPBACK_H_

#include <arpa/inet.h>

#include <string>

#include "absl/strings/match.h"

namespace tokendrop {

// Whether `host` is "localhost", "[::1]" or an address in 127.0.0.0/8. No other
// name counts, as it may resolve elsewhere by the time of the connection.
inline bool IsLoopbackHost(const std::string& host) {
  in_addr ip{};
  return absl::EqualsIgnoreCase(host, "localhost") || host == "[::1]" ||
         (inet_pton(AF_INET, host.c_str(), &ip) == 1 &&
          ntohl(ip.s_addr) >> 24 == 127);
}

}  // namespace tokendrop

#endif  // TOKENDROP_BASE_OS_LOOPBACK_H_
