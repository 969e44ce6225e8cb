#include "client/http/http_client.h"

#include <httplib.h>
#include <re2/re2.h>

#include "absl/strings/numbers.h"
#include "absl/time/clock.h"
#include "base/os/loopback.h"
#include "base/status.h"
#include "client/http/broken_pipe.h"

namespace tokendrop {
namespace {

constexpr size_t kMaxReplyBytes = 16 << 20;

// Seconds or a date, as in RFC 9110.
std::optional<absl::Duration> ParseRetryAfter(const std::string& value) {
  if (double seconds = 0; absl::SimpleAtod(value, &seconds) && seconds >= 0)
    return absl::Seconds(seconds);
  absl::Time time;
  if (absl::ParseTime("%a, %d %b %Y %H:%M:%S GMT", value, &time, nullptr))
    return time - absl::Now();
  return std::nullopt;
}

}  // namespace

absl::StatusOr<Endpoint> Endpoint::Parse(const std::string& url) {
  static const RE2 kUrl(
      R"((https?://([\w.-]+|\[[\da-fA-F:]+\])(?::\d{1,5})?)(/[!$-;=@-~]*?)?/*)");
  Endpoint endpoint;
  std::string host;
  if (!RE2::FullMatch(url, kUrl, &endpoint.origin, &host, &endpoint.path)) {
    // It may hold a password, so it is not shown.
    return Invalid(
        "the URL must be http:// or https://, a host and perhaps a port and a "
        "path, with no user or query; a key goes into --api-key-file");
  }
  if (endpoint.path == "/") endpoint.path.clear();
  endpoint.is_private = url.starts_with("https:") || IsLoopbackHost(host);
  return endpoint;
}

absl::StatusOr<HttpReply> Post(const Endpoint& endpoint,
                               const HttpRequest& request) {
  const BrokenPipeGuard guard;
  httplib::Client client(endpoint.origin);
  const std::chrono::milliseconds timeout =
      absl::ToChronoMilliseconds(request.timeout);
  client.set_connection_timeout(timeout);
  client.set_read_timeout(timeout);
  client.set_write_timeout(timeout);
  client.set_max_timeout(timeout);
  client.set_payload_max_length(kMaxReplyBytes);
  if (!request.tls_ca.empty()) client.set_ca_cert_path(request.tls_ca);
  if (!request.bearer_token.empty())
    client.set_bearer_token_auth(request.bearer_token);
  const absl::Time start = absl::Now();
  const httplib::Result result = client.Post(endpoint.path + request.path,
                                             request.json, "application/json");
  if (!result) {
    const bool is_late = absl::Now() - start >= 0.9 * request.timeout;
    return absl::UnavailableError(
        is_late ? absl::StrCat("no reply came within ",
                               absl::FormatDuration(request.timeout),
                               " (--request-timeout)")
                : httplib::to_string(result.error()));
  }
  return HttpReply{
      .status = result->status,
      .body = result->body,
      .retry_after = ParseRetryAfter(result->get_header_value("Retry-After"))};
}

}  // namespace tokendrop
