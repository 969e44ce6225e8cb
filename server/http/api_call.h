#ifndef TOKENDROP_SERVER_HTTP_API_CALL_H_
#define TOKENDROP_SERVER_HTTP_API_CALL_H_

#include <memory>
#include <string>

#include "absl/functional/function_ref.h"
#include "server/api.h"
#include "server/http/exchange.h"

namespace tokendrop::http {

// One request on its way through the Api, with the memory that it holds.
class ApiCall {
 public:
  using Work = absl::FunctionRef<absl::Status()>;

  ApiCall(const char* rpc, Api& api, const Request& request);

  RequestRecord& record() { return record_; }
  WorkBudget::Share& share() { return *share_; }
  const CallContext& context() const { return context_; }

  // Checks the Authorization header, and then reads the body, within the
  // server's limit and the `rules`.
  absl::StatusOr<Body> Read(Request& request, BodyRules rules = {});

  // The same for LibreTranslate's clients, who send JSON or a form, and may
  // have the token in that as `api_key`.
  absl::StatusOr<Body> ReadWithKey(Request& request);

  // Whether the caller has named a token, be it right or wrong.
  bool showed_token() const { return showed_token_; }

  // Runs `work`, which parses that body and answers it. For a long one, it
  // first makes room for the parsed form, and works in the background.
  absl::Status Run(const Body& body, Work work);

  // RunInBackground, on another thread: the connection's own serves later calls
  // too, and so must keep its priority.
  absl::Status RunAside(Work work);

  // Call it within Run.
  Api::TranslateResult Translate(const v1::TranslateRequest& request);

  // Always works in the background, as a small file may unpack to a large one.
  absl::StatusOr<v1::TranslateDocumentResponse> TranslateDocument(
      v1::TranslateDocumentRequest request, Observer* observer = nullptr);

  // Logs the call. Gives `json` on one line, or else the error.
  Response Conclude(const absl::Status& status, std::string json);

 private:
  absl::Status CheckKey(const std::string& key);
  absl::StatusOr<Body> Receive(Request& request, BodyRules rules,
                               absl::Status admitted);

  Api* api_;
  RequestRecord record_;
  CallContext context_;
  std::shared_ptr<WorkBudget::Share> share_;
  int64_t body_bytes_ = 0;
  bool showed_token_;
  bool is_aside_ = false;
};

}  // namespace tokendrop::http

#endif  // TOKENDROP_SERVER_HTTP_API_CALL_H_
