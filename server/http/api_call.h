#ifndef TOKENDROP_SERVER_HTTP_API_CALL_H_
#define TOKENDROP_SERVER_HTTP_API_CALL_H_

#include <string>

#include "absl/functional/function_ref.h"
#include "server/api.h"
#include "server/http/exchange.h"

namespace tokendrop::http {

// One request on its way through the Api, with the memory that it holds.
class ApiCall {
 public:
  ApiCall(const char* rpc, Api& api, const Request& request);

  RequestRecord& record() { return record_; }
  WorkBudget::Share& share() { return share_; }
  const CallContext& context() const { return context_; }

  // Reads the body, within the server's limit and the `rules`.
  absl::StatusOr<Body> Read(Request& request, BodyRules rules = {});

  // Runs `work`, which parses that body and answers it. For a large one, it
  // first makes room for the parsed form, and works in the background.
  absl::Status Run(const Body& body, absl::FunctionRef<absl::Status()> work);

  // Call it within Run.
  Api::TranslateResult Translate(const v1::TranslateRequest& request);

  // Always works in the background, as a small file may unpack to a large one.
  absl::StatusOr<v1::TranslateDocumentResponse> TranslateDocument(
      v1::TranslateDocumentRequest request, Observer* observer = nullptr);

  // Logs the call. Gives `json` on one line, or else the error.
  Response Conclude(const absl::Status& status, std::string json);

 private:
  Api* api_;
  RequestRecord record_;
  CallContext context_;
  WorkBudget::Share share_;
  bool is_large_ = false;
};

// LibreTranslate's clients send the token in the body, so a stranger's request
// is read this far before it can be refused.
inline constexpr int64_t kMostBytesBeforeTheKey = 1 << 20;

// Takes the Authorization header, or else such a `key`.
absl::Status CheckHeaderOrKey(const Api& api, const Request& request,
                              const std::string& key);

}  // namespace tokendrop::http

#endif  // TOKENDROP_SERVER_HTTP_API_CALL_H_
