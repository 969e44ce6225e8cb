#ifndef TOKENDROP_SERVER_HTTP_EXCHANGE_H_
#define TOKENDROP_SERVER_HTTP_EXCHANGE_H_

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "api/translator.h"
#include "server/work_budget.h"

// A request and its response as the handlers see them, without the HTTP
// library's header.
namespace tokendrop::http {

struct Body {
  std::string bytes;                               // Empty for a form.
  std::multimap<std::string, std::string> fields;  // Of the form or the query.
};

class Request {
 public:
  virtual ~Request() = default;

  virtual std::string Header(const char* name) const = 0;  // Empty if missing.
  virtual std::string peer() const = 0;

  // It is cancelled when the peer hangs up. Valid until the response has left.
  virtual CallContext call() const = 0;

  // Call it once. `share` grows with a body of over kMostQuickBytes. A form is
  // taken apart only if `forms` is set, as curl calls any body one.
  //
  // Errors, besides those of the share:
  //   OutOfRange        it has more than `most_bytes`.
  //   DeadlineExceeded  the peer sent it too slowly.
  virtual absl::StatusOr<Body> Read(int64_t most_bytes, bool forms,
                                    WorkBudget::Share& share) = 0;
};

struct Response {
  using Write = std::function<void(std::string_view)>;

  int status = 200;
  std::string type = "application/json";
  std::string body;
  std::function<void(const Write&)> stream;  // If set, it writes the body.
};

// {"error": MESSAGE, "code": gRPC's name for the status}, on one line.
Response ErrorResponse(const absl::Status& status);

}  // namespace tokendrop::http

#endif  // TOKENDROP_SERVER_HTTP_EXCHANGE_H_
