#include "server/http/origins.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/status.h"
#include "proto/address.h"

namespace tokendrop::http {

absl::Status CheckOriginForm(const std::string& origin) {
  if (RE2::FullMatch(origin, R"(\*|[a-z][a-z0-9+.-]*://[][a-z0-9_.:-]+)"))
    return absl::OkStatus();
  return Invalid(
      "--allow-origin must be * or like https://example.org:8443, in lower "
      "case "
      "and with no path, got '",
      origin, "'");
}

absl::Status CheckOrigin(const ListenerOptions& options,
                         const std::string& origin, const std::string& host) {
  const bool is_listed =
      std::ranges::any_of(options.origins, [&](const std::string& allowed) {
        return allowed == "*" || allowed == origin;
      });
  // Anyone can point a name of theirs at loopback, and their page then seems to
  // be the server's own.
  const bool host_is_ours = !IsLocalOnly(options.address) || IsLocalOnly(host);
  if (is_listed || (host_is_ours && (origin == "http://" + host ||
                                     origin == "https://" + host)))
    return absl::OkStatus();
  return absl::PermissionDeniedError(
      absl::StrCat("pages of ", origin,
                   " may not call this server; see its --allow-origin"));
}

}  // namespace tokendrop::http
