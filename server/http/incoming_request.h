#ifndef TOKENDROP_SERVER_HTTP_INCOMING_REQUEST_H_
#define TOKENDROP_SERVER_HTTP_INCOMING_REQUEST_H_

#include <httplib.h>

#include <cstdint>
#include <string>

#include "server/http/connection.h"
#include "server/http/listener.h"

namespace tokendrop::http {

// The most bytes that the library may read without handing any over, as it
// holds them meanwhile: a request's head, or what lies between a form's parts.
inline constexpr size_t kMostUnseenBytes = 64 << 10;

absl::Status BodyTooLarge(int64_t most_bytes);

// A request whose head the HTTP library has parsed. All arguments must outlive
// it.
class IncomingRequest final : public Request {
 public:
  // `reader` is null for a GET.
  IncomingRequest(const httplib::Request& request,
                  const httplib::ContentReader* reader, Connection& connection,
                  const ListenerOptions& options)
      : request_(&request),
        reader_(reader),
        connection_(&connection),
        options_(&options) {}

  std::string Header(const char* name) const override {
    return request_->get_header_value(name);
  }
  std::string path() const override { return request_->path; }

  std::string peer() const override;
  std::string ServerUrl() const override;
  CallContext call() const override;
  absl::StatusOr<Body> Read(const BodyRules& rules, BodyCheck check) override;
  absl::Status DecodeForm(Body& body) const override;

 private:
  absl::Status WhyNotWhole() const;

  const httplib::Request* request_;
  const httplib::ContentReader* reader_;
  Connection* connection_;
  const ListenerOptions* options_;
};

}  // namespace tokendrop::http

#endif  // TOKENDROP_SERVER_HTTP_INCOMING_REQUEST_H_
