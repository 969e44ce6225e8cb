#include "proto/address.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/os/files.h"
#include "base/os/loopback.h"
#include "base/status.h"

namespace tokendrop {
namespace {

bool IsUnixSocket(std::string_view address) {
  return address.starts_with("unix:") || address.starts_with("unix-abstract:");
}

bool IsAnswering(std::string_view path) {
  const Descriptor probe(
      socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  sockaddr_un target{.sun_family = AF_UNIX};
  path.copy(target.sun_path, sizeof(target.sun_path) - 1);
  return connect(probe.get(), reinterpret_cast<const sockaddr*>(&target),
                 sizeof(target)) == 0;
}

}  // namespace

absl::Status CheckAddress(std::string_view flag, const std::string& address) {
  if (std::string_view path = address; absl::ConsumePrefix(&path, "unix:")) {
    return IsAnswering(path) ? CannotListen(flag, address) : absl::OkStatus();
  }
  const size_t colon = address.rfind(':');
  int port = 0;
  if (IsUnixSocket(address) ||
      (colon != std::string::npos && colon > 0 &&
       absl::SimpleAtoi(address.substr(colon + 1), &port) && port >= 0 &&
       port <= 65535)) {
    return absl::OkStatus();
  }
  return Invalid(flag, " must be HOST:PORT or unix:PATH, got '", address, "'");
}

bool IsLocalOnly(std::string_view address) {
  if (IsUnixSocket(address)) return true;
  for (const char* scheme : {"dns:///", "dns:", "ipv4:", "ipv6:"}) {
    absl::ConsumePrefix(&address, scheme);
  }
  const std::vector<std::string_view> parts = absl::StrSplit(address, ',');
  return std::ranges::all_of(parts, [](std::string_view part) {
    return IsLoopbackHost(std::string(part.substr(0, part.rfind(':'))));
  });
}

std::string WithPort(std::string_view address, int port) {
  if (IsUnixSocket(address)) return std::string(address);
  return absl::StrCat(address.substr(0, address.rfind(':')), ":", port);
}

absl::Status CannotListen(std::string_view flag, std::string_view address) {
  return absl::UnavailableError(absl::StrCat(
      "cannot listen on ", address,
      ": it is in use, not allowed, or not this machine's; change ", flag));
}

}  // namespace tokendrop
