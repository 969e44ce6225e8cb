#include "server/http/origins.h"

#include <re2/re2.h>

#include <algorithm>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/os/loopback.h"
#include "base/status.h"
#include "proto/address.h"

namespace tokendrop::http {
namespace {

// The name and the port of "example.org:8443", "[::1]" or an origin's end.
std::pair<std::string, std::string> SplitPort(std::string_view host) {
  const size_t colon = host.rfind(':');
  if (colon == std::string_view::npos || host.ends_with(']'))
    return {absl::AsciiStrToLower(host), "80"};
  return {absl::AsciiStrToLower(host.substr(0, colon)),
          std::string(host.substr(colon + 1))};
}

// Browsers never look up a name under "localhost".
bool NamesLoopback(std::string_view host) {
  const std::string name = SplitPort(host).first;
  return IsLoopbackHost(name) || name.ends_with(".localhost");
}

}  // namespace

absl::Status CheckOriginForm(const std::string& origin) {
  if (RE2::FullMatch(origin, R"(\*|[a-z][a-z0-9+.-]*://[][a-z0-9_.:-]+)"))
    return absl::OkStatus();
  return Invalid(
      "--allow-origin must be * or like https://example.org:8443, in lower "
      "case "
      "and with no path, got '",
      origin, "'");
}

absl::Status CheckHost(const ListenerOptions& options, const std::string& host,
                       bool is_forwarded) {
  // Under TLS, the certificate tells a browser whose name it is.
  if (!IsLocalOnly(options.address) || !options.tls_certificate.empty() ||
      host.empty() || NamesLoopback(host))
    return absl::OkStatus();
  const std::pair<std::string, std::string> named = SplitPort(host);
  // A page can claim to be a proxy too, but it must call our own port.
  if (is_forwarded && named.second != SplitPort(options.address).second)
    return absl::OkStatus();
  if (std::ranges::any_of(options.origins, [&](std::string_view origin) {
        return origin == "*" ||
               SplitPort(origin.substr(origin.rfind('/') + 1)).first ==
                   named.first;
      }))
    return absl::OkStatus();
  return absl::PermissionDeniedError(absl::StrCat(
      "this server listens on loopback, and so does not answer to the name '",
      host, "'; call it as localhost, or have a proxy send X-Forwarded-For"));
}

absl::Status CheckOrigin(const ListenerOptions& options,
                         const std::string& origin, const std::string& host) {
  const bool is_listed =
      std::ranges::any_of(options.origins, [&](const std::string& allowed) {
        return allowed == "*" || allowed == origin;
      });
  const bool host_is_ours =
      !IsLocalOnly(options.address) || NamesLoopback(host);
  if (is_listed || (host_is_ours && (origin == "http://" + host ||
                                     origin == "https://" + host)))
    return absl::OkStatus();
  return absl::PermissionDeniedError(
      absl::StrCat("pages of ", origin,
                   " may not call this server; see its --allow-origin"));
}

}  // namespace tokendrop::http
