#ifndef TOKENDROP_SERVER_HTTP_EXCHANGE_H_
#define TOKENDROP_SERVER_HTTP_EXCHANGE_H_

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "api/translator.h"

// A request and its response as the handlers see them, without the HTTP
// library's header.
namespace tokendrop::http {

struct Body {
  struct Upload {
    std::string name;  // As the peer wrote it.
    std::string bytes;
  };

  std::string bytes;                               // Empty for a form.
  std::multimap<std::string, std::string> fields;  // Of the form or the query.
  std::optional<Upload> upload;  // A form's first file in the field "file".
};

// A longer body needs room, both to arrive and to be parsed. A small call fits
// into this even if all of its text is escaped.
inline constexpr size_t kMostShortBodyBytes = 32 << 10;

// What a route takes as its body.
struct BodyRules {
  int64_t most_bytes = INT64_MAX;

  // Whether a form is taken apart, as curl calls any body one.
  bool forms = false;
};

// May refuse the rest of a body, given what has arrived and its size.
using BodyCheck = absl::FunctionRef<absl::Status(const Body&, size_t)>;

class Request {
 public:
  virtual ~Request() = default;

  virtual std::string Header(const char* name) const = 0;  // Empty if missing.
  virtual std::string peer() const = 0;
  virtual std::string path() const = 0;

  // The server as the peer has named it, such as "https://example.org:8443".
  virtual std::string ServerUrl() const = 0;

  // It is cancelled when the peer hangs up. Valid until the response has left.
  virtual CallContext call() const = 0;

  // Call it once. `check` is asked after each piece, and several times a second
  // while a long body stalls.
  //
  // Errors, besides those of `check`:
  //   OutOfRange        it has more than `most_bytes`.
  //   DeadlineExceeded  the peer sent it too slowly.
  virtual absl::StatusOr<Body> Read(const BodyRules& rules,
                                    BodyCheck check) = 0;

  // Read takes only a multipart form apart. This does so for a URL-encoded one,
  // which takes some copies of it, and leaves any other body as it is.
  virtual absl::Status DecodeForm(Body& body) const = 0;
};

struct Response {
  using Write = std::function<void(std::string_view)>;

  int status = 200;
  std::string type = "application/json";
  std::string body;
  std::function<void(const Write&)> stream;  // If set, it writes the body.

  // If set, it is the body, and is sent without being copied.
  std::shared_ptr<const std::string> shared_body;

  std::map<std::string, std::string> headers;

  std::shared_ptr<const void> held;  // It lives until the body has left.
};

// {"error": MESSAGE, "code": gRPC's name for the status}, on one line.
Response ErrorResponse(const absl::Status& status);

}  // namespace tokendrop::http

#endif  // TOKENDROP_SERVER_HTTP_EXCHANGE_H_
