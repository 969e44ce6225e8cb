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

absl::StatusOr<Body> ApiCall::Read(Request& request, bool forms,
                                   int64_t most_bytes) {
  return request.Read(
      std::min(most_bytes, api_->options().limits.message_mib.most << 20),
      forms, share_);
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

Response ApiCall::Conclude(const absl::Status& status, std::string json) {
  const absl::Status told = api_->Conclude(record_, status);
  return told.ok() ? Response{.body = std::move(json) + "\n"}
                   : ErrorResponse(told);
}

}  // namespace tokendrop::http
