#include "server/http/libre/protocol.h"

#include <utility>

namespace tokendrop::http {

std::string LibreCode(const std::string& code) {
  return code == "fil" ? "tl" : code;
}

Response ConcludeWithKey(ApiCall& call, const absl::Status& status,
                         std::string json) {
  Response response = call.Conclude(status, std::move(json));
  if (!absl::IsUnauthenticated(status)) return response;
  // Dialect compares the whole message.
  response = ErrorResponse(absl::UnauthenticatedError(
      call.showed_token()
          ? "Invalid API key"
          : "Please contact the server operator to obtain an API key"));
  response.status = 403;
  return response;
}

}  // namespace tokendrop::http
