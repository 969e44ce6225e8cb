#include "server/http/api_call.h"

#include <algorithm>
#include <utility>

#include "server/translate_cost.h"

namespace tokendrop::http {

ApiCall::ApiCall(const char* rpc, Api& api, const Request& request)
    : api_(&api),
      record_{.rpc = rpc,
              .peer = request.peer(),
              .trace = TraceHeaders::From(
                  [&](const char* name) { return request.Header(name); }),
              .transport = "http"},
      context_(request.call()),
      share_(api.budget()) {}

absl::StatusOr<Body> ApiCall::Read(Request& request, BodyRules rules) {
  rules.most_bytes =
      std::min(rules.most_bytes, api_->options().limits.message_mib.most << 20);
  return request.Read(rules, share_);
}

absl::Status ApiCall::Run(const Body& body,
                          absl::FunctionRef<absl::Status()> work) {
  size_t size = body.bytes.size();
  for (const auto& [name, value] : body.fields) size += value.size();
  is_large_ = size > kMostQuickBytes;
  if (!is_large_) return work();
  return RunInBackground([&] {
    // Each value of JSON comes after one of these.
    const int64_t values = std::ranges::count_if(
        body.bytes, [](char c) { return c == ',' || c == '[' || c == '{'; });
    TD_RETURN_IF_ERROR(share_.Resize(3 * static_cast<int64_t>(size) +
                                     kBytesOfAField * values));
    return work();
  });
}

Api::TranslateResult ApiCall::Translate(const v1::TranslateRequest& request) {
  const bool is_quick = !is_large_ && IsQuickToStart(request);
  return api_->Translate(request, context_, is_quick ? nullptr : &share_,
                         record_);
}

absl::StatusOr<v1::TranslateDocumentResponse> ApiCall::TranslateDocument(
    v1::TranslateDocumentRequest request, Observer* observer) {
  v1::TranslateDocumentResponse response;
  TD_RETURN_IF_ERROR(RunInBackground([&] {
    TD_ASSIGN_OR_RETURN(
        response, api_->TranslateDocument(std::move(request), context_, share_,
                                          record_, observer));
    return absl::OkStatus();
  }));
  return response;
}

Response ApiCall::Conclude(const absl::Status& status, std::string json) {
  const absl::Status told = api_->Conclude(record_, status);
  return told.ok() ? Response{.body = std::move(json) + "\n"}
                   : ErrorResponse(told);
}

absl::Status CheckHeaderOrKey(const Api& api, const Request& request,
                              const std::string& key) {
  absl::Status by_header = api.Authenticate(request.Header("Authorization"));
  if (by_header.ok() || key.empty()) return by_header;
  return api.Authenticate("Bearer " + key);
}

}  // namespace tokendrop::http
