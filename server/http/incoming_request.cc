#include "server/http/incoming_request.h"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/time/clock.h"
#include "base/status.h"
#include "server/work_budget.h"

namespace tokendrop::http {

absl::Status BodyTooLarge(int64_t most_bytes) {
  return absl::OutOfRangeError(
      absl::StrCat("the body is over the limit of ", most_bytes, " bytes"));
}

std::string IncomingRequest::peer() const {
  const std::string& host = request_->remote_addr;
  return host.find(':') == std::string::npos
             ? absl::StrCat("ipv4:", host, ":", request_->remote_port)
             : absl::StrCat("ipv6:[", host, "]:", request_->remote_port);
}

// Only this peer is told the result, so its headers can mislead nobody else.
std::string IncomingRequest::ServerUrl() const {
  const bool has_tls = !options_->tls_certificate.empty() ||
                       Header("X-Forwarded-Proto").starts_with("https");
  const std::string host = Header("Host");
  return absl::StrCat(
      has_tls ? "https://" : "http://",
      RE2::FullMatch(host, R"([][\w.:-]+)") ? host : options_->address);
}

CallContext IncomingRequest::call() const {
  return {.cancelled = [own = connection_] { return own->PeerLeft(); }};
}

absl::StatusOr<Body> IncomingRequest::Read(const BodyRules& rules,
                                           BodyCheck check) {
  if (std::cmp_greater(request_->get_header_value_u64("Content-Length"),
                       rules.most_bytes))
    return BodyTooLarge(rules.most_bytes);
  const bool has_parts = request_->is_multipart_form_data();
  if (has_parts && !rules.forms)
    return Invalid("the body must be JSON, not a form");
  Body body{.fields = request_->params};
  const absl::Time start = absl::Now();
  absl::Status status;
  size_t size = 0;
  const auto goes_on = [&] {
    status = std::cmp_greater(size, rules.most_bytes)
                 ? BodyTooLarge(rules.most_bytes)
                 : check(body, size);
    return status.ok();
  };
  const absl::Cleanup forget = [this] { connection_->WhileWaiting(nullptr); };
  const auto admit = [&](size_t more) {
    size += more;
    connection_->CutAt(start + options_->TimeFor(size));
    connection_->Allow(kMostUnseenBytes);
    if (size > kMostShortBodyBytes) connection_->WhileWaiting(goes_on);
    return goes_on();
  };
  std::string* text = &body.bytes;
  const auto start_part = [&](const httplib::FormData& part) {
    text = part.name == "file" && !part.filename.empty() && !body.upload
               ? &body.upload.emplace(Body::Upload{part.filename}).bytes
               : &body.fields.emplace(part.name, "")->second;
    return admit(part.name.size() + kBytesOfAField);
  };
  const auto append = [&](const char* bytes, size_t count) {
    text->append(bytes, count);
    return admit(count);
  };
  const bool is_whole = admit(0) && (has_parts ? (*reader_)(start_part, append)
                                               : (*reader_)(append));
  TD_RETURN_IF_ERROR(status);
  if (!is_whole) return WhyNotWhole();
  return body;
}

absl::Status IncomingRequest::WhyNotWhole() const {
  if (connection_->timed_out()) {
    return absl::DeadlineExceededError(
        "the request came too slowly for the server's --stall-timeout");
  }
  TD_RETURN_IF_ERROR(call().Check());
  return Invalid("the body is cut short, malformed or compressed");
}

absl::Status IncomingRequest::DecodeForm(Body& body) const {
  if (!Header("Content-Type").starts_with("application/x-www-form-urlencoded"))
    return absl::OkStatus();
  constexpr int kMostFields = 100;
  if (std::ranges::count(body.bytes, '&') >= kMostFields)
    return Invalid("the form has more than the limit of ", kMostFields,
                   " fields");
  httplib::detail::parse_query_text(std::exchange(body.bytes, ""), body.fields);
  return absl::OkStatus();
}

}  // namespace tokendrop::http
