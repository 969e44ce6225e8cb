#include "server/http/api_call.h"

#include <re2/re2.h>

#include <algorithm>
#include <future>
#include <optional>
#include <system_error>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "base/json_fields.h"
#include "server/translate_cost.h"

namespace tokendrop::http {
namespace {

// A stranger's request is read this far, as the token may come at its end.
constexpr int64_t kMostBytesBeforeTheKey = 1 << 20;

bool IsLong(int64_t body_bytes) {
  return std::cmp_greater(body_bytes, kMostShortBodyBytes);
}

// Empty if there is none. A stranger's JSON is not parsed, as that could take
// fifty times its size.
std::string KeyIn(const Body& body) {
  if (const auto found = body.fields.find("api_key");
      found != body.fields.end())
    return found->second;
  static const RE2 kKey(R"re("api_key"\s*:\s*("(?:[^"\\]|\\.)*"))re",
                        RE2::Latin1);
  std::string_view quoted;
  if (!RE2::PartialMatch(body.bytes, kKey, &quoted)) return "";
  const absl::StatusOr<Json> key = ParseJson(quoted);
  return key.ok() ? key->get<std::string>() : "";
}

}  // namespace

ApiCall::ApiCall(const char* rpc, Api& api, const Request& request)
    : api_(&api),
      record_{.rpc = rpc,
              .peer = request.peer(),
              .trace = TraceHeaders::From(
                  [&](const char* name) { return request.Header(name); }),
              .transport = "http"},
      context_(request.call()),
      share_(std::make_shared<WorkBudget::Share>(api.budget())),
      showed_token_(!request.Header("Authorization").empty()) {}

absl::StatusOr<Body> ApiCall::Read(Request& request, BodyRules rules) {
  TD_RETURN_IF_ERROR(api_->Authenticate(request.Header("Authorization")));
  return Receive(request, rules, absl::OkStatus());
}

absl::StatusOr<Body> ApiCall::ReadWithKey(Request& request) {
  return Receive(request, {.forms = true},
                 api_->Authenticate(request.Header("Authorization")));
}

absl::Status ApiCall::CheckKey(const std::string& key) {
  showed_token_ = true;
  return api_->Authenticate("Bearer " + key);
}

// Until `admitted` is ok, the caller gets nothing that known callers need.
absl::StatusOr<Body> ApiCall::Receive(Request& request, BodyRules rules,
                                      absl::Status admitted) {
  rules.most_bytes =
      std::min(rules.most_bytes, api_->options().limits.message_mib.most << 20);
  std::optional<Arrivals::Place> place;
  place.emplace(admitted.ok() ? api_->arrivals() : api_->strangers());
  const auto check = [&](const Body& body, size_t size) {
    body_bytes_ = static_cast<int64_t>(size);
    if (!admitted.ok() && body_bytes_ > kMostBytesBeforeTheKey) {
      const std::string key = KeyIn(body);
      if (key.empty()) {
        return absl::OutOfRangeError(
            "in a request of over 1 MiB, send api_key before the file or the "
            "text, or the token in the Authorization header");
      }
      TD_RETURN_IF_ERROR(admitted = CheckKey(key));
      place.emplace(api_->arrivals());
    }
    return IsLong(body_bytes_) ? place->Hold(body_bytes_, absl::Now())
                               : absl::OkStatus();
  };
  TD_ASSIGN_OR_RETURN(Body body, request.Read(rules, check));
  const bool is_known = admitted.ok();
  if (!is_known) {
    TD_RETURN_IF_ERROR(request.DecodeForm(body));
    const std::string key = KeyIn(body);
    TD_RETURN_IF_ERROR(key.empty() ? admitted : CheckKey(key));
  }
  // It has grown by doubling, and a form is copied as it is taken apart.
  if (IsLong(body_bytes_)) TD_RETURN_IF_ERROR(share_->Resize(5 * body_bytes_));
  if (is_known && rules.forms) TD_RETURN_IF_ERROR(request.DecodeForm(body));
  return body;
}

absl::Status ApiCall::Run(const Body& body, Work work) {
  if (!IsLong(body_bytes_)) return work();
  return RunAside([&] {
    // Each value of JSON comes after one of these.
    const int64_t values = std::ranges::count_if(
        body.bytes, [](char c) { return c == ',' || c == '[' || c == '{'; });
    TD_RETURN_IF_ERROR(
        share_->Resize(4 * body_bytes_ + kBytesOfAField * values));
    share_->SetAside();
    return work();
  });
}

absl::Status ApiCall::RunAside(Work work) {
  if (is_aside_) return work();
  is_aside_ = true;
  const absl::Cleanup back = [this] { is_aside_ = false; };
  try {
    return std::async(std::launch::async, RunInBackground, work).get();
  } catch (const std::system_error& error) {
    return QueueFull(
        absl::StrCat("the server cannot start a thread: ", error.what()));
  }
}

Api::TranslateResult ApiCall::Translate(const v1::TranslateRequest& request) {
  if (IsQuickToStart(request))
    return api_->Translate(request, context_, nullptr, record_);
  Api::TranslateResult result;
  TD_RETURN_IF_ERROR(RunAside([&] {
    result = api_->Translate(request, context_, share_.get(), record_);
    return result.status();
  }));
  return result;
}

absl::StatusOr<v1::TranslateDocumentResponse> ApiCall::TranslateDocument(
    v1::TranslateDocumentRequest request, Observer* observer) {
  v1::TranslateDocumentResponse response;
  TD_RETURN_IF_ERROR(RunAside([&] {
    TD_ASSIGN_OR_RETURN(
        response, api_->TranslateDocument(std::move(request), context_, *share_,
                                          record_, observer));
    return absl::OkStatus();
  }));
  return response;
}

Response ApiCall::Conclude(const absl::Status& status, std::string json) {
  const absl::Status told = api_->Conclude(record_, status);
  if (!told.ok()) return ErrorResponse(told);
  json += '\n';
  share_->KeepOnly(static_cast<int64_t>(json.capacity()));
  return {.body = std::move(json), .held = share_};
}

}  // namespace tokendrop::http
