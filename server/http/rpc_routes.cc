#include <google/protobuf/util/json_util.h>

#include <memory>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "server/http/api_call.h"
#include "server/http/describe_rpcs.h"
#include "server/http/openapi.h"
#include "server/http/routes.h"

namespace tokendrop::http {
namespace {

using google::protobuf::Message;

constexpr const char* kJsonLines = "application/x-ndjson";

absl::Status FromJson(const Body& body, Message& request) {
  const absl::Status status =
      google::protobuf::util::JsonStringToMessage(body.bytes, &request);
  if (status.ok()) return absl::OkStatus();
  return Invalid("the body is no ", request.GetDescriptor()->name(), ": ",
                 status.message());
}

absl::Status ToJson(const Message& response, std::string& json) {
  json.clear();
  return google::protobuf::util::MessageToJsonString(
      response, &json, {.always_print_fields_with_no_presence = true});
}

Response Translate(Api& api, Request& request) {
  ApiCall call("Translate", api, request);
  std::string json;
  const auto answer = [&] {
    TD_ASSIGN_OR_RETURN(const Body body, call.Read(request));
    return call.Run(body, [&] {
      v1::TranslateRequest message;
      TD_RETURN_IF_ERROR(FromJson(body, message));
      TD_ASSIGN_OR_RETURN(const v1::TranslateResponse response,
                          call.Translate(message));
      return ToJson(response, json);
    });
  };
  const absl::Status status = answer();
  return call.Conclude(status, std::move(json));
}

// A streamed one outlives its handler.
class Evaluation {
 public:
  Evaluation(Api& api, const Request& request)
      : api_(&api), call_("NoisyEval", api, request) {}

  absl::Status Read(Request& request) {
    TD_ASSIGN_OR_RETURN(const Body body, call_.Read(request));
    TD_ASSIGN_OR_RETURN(place_, api_->TakePlace());
    return call_.Run(body, [&] { return FromJson(body, message_); });
  }

  // The last message alone, unless `status` is an error.
  Response Report(absl::Status status) {
    if (status.ok() && (message_.options().return_counts() ||
                        message_.options().return_texts()))
      status =
          Invalid("counts come only in a stream; send Accept: ", kJsonLines);
    std::string last;
    if (status.ok()) status = Run([&](std::string_view json) { last = json; });
    place_.reset();
    return call_.Conclude(status, std::move(last));
  }

  void Stream(const Response::Write& write) {
    const absl::Status status =
        Run([&](std::string_view json) { write(absl::StrCat(json, "\n")); });
    place_.reset();
    const Response end = call_.Conclude(status, "");
    if (!status.ok()) write(end.body);
  }

 private:
  absl::Status Run(const Response::Write& write) {
    return call_.RunAside([&] {
      return api_->NoisyEval(message_, call_.context(), call_.share(),
                             call_.record(),
                             [&](const v1::NoisyEvalResponse& message) {
                               std::string json;
                               if (ToJson(message, json).ok()) write(json);
                             });
    });
  }

  Api* api_;
  ApiCall call_;
  Api::Place place_;
  v1::NoisyEvalRequest message_;
};

Response NoisyEval(Api& api, Request& request) {
  const auto evaluation = std::make_shared<Evaluation>(api, request);
  const absl::Status status = evaluation->Read(request);
  if (!status.ok() || !absl::StrContains(request.Header("Accept"), kJsonLines))
    return evaluation->Report(status);
  return {.type = kJsonLines,
          .stream = std::bind_front(&Evaluation::Stream, evaluation)};
}

// A streamed one outlives its handler too.
class DocumentCall final : Observer {
 public:
  DocumentCall(Api& api, const Request& request)
      : call_("TranslateDocument", api, request) {}

  absl::Status Read(Request& request) {
    TD_ASSIGN_OR_RETURN(const Body body, call_.Read(request));
    return call_.Run(body, [&] {
      const absl::Status status = FromJson(body, message_);
      if (status.ok()) return absl::OkStatus();
      return Invalid("mind that `content` and `existing` are in base64; ",
                     status.message());
    });
  }

  // The response, unless `status` is an error.
  Response Answer(absl::Status status) {
    std::string json;
    if (status.ok()) {
      status = call_.RunAside([&] {
        TD_ASSIGN_OR_RETURN(const v1::TranslateDocumentResponse response,
                            call_.TranslateDocument(std::move(message_),
                                                    write_ ? this : nullptr));
        return ToJson(response, json);
      });
    }
    return call_.Conclude(status, std::move(json));
  }

  void Stream(const Response::Write& write) {
    write_ = write;
    write(Answer(absl::OkStatus()).body);
  }

 private:
  void OnProgress(const Progress& now) override {
    write_(absl::StrCat(R"({"progress":{"done":)", now.done, R"(,"total":)",
                        now.total, "}}\n"));
  }

  ApiCall call_;
  v1::TranslateDocumentRequest message_;
  Response::Write write_;  // Empty unless it is streamed.
};

Response TranslateDocumentRoute(Api& api, Request& request) {
  const auto call = std::make_shared<DocumentCall>(api, request);
  const absl::Status status = call->Read(request);
  if (!status.ok() || !absl::StrContains(request.Header("Accept"), kJsonLines))
    return call->Answer(status);
  return {.type = kJsonLines,
          .stream = std::bind_front(&DocumentCall::Stream, call)};
}

Response ListModels(Api& api, Request& request) {
  ApiCall call("ListModels", api, request);
  absl::Status status = api.Authenticate(request.Header("Authorization"));
  std::string json;
  if (status.ok()) status = ToJson(api.ListModels(), json);
  return call.Conclude(status, std::move(json));
}

}  // namespace

std::vector<Route> RpcRoutes(Api& api) {
  std::vector<Route> routes;
  std::vector<RpcPath> paths;
  const auto add = [&](const RpcPath& one, Response (*handle)(Api&, Request&)) {
    routes.push_back(
        {one.method, one.path, std::bind_front(handle, std::ref(api))});
    paths.push_back(one);
  };
  add({"POST", "/v1/translate", "Translate"}, Translate);
  add({"POST", "/v1/translate-document", "TranslateDocument", kJsonLines},
      TranslateDocumentRoute);
  add({"POST", "/v1/noisy-eval", "NoisyEval", kJsonLines}, NoisyEval);
  add({"GET", "/v1/models", "ListModels"}, ListModels);
  routes.push_back(OpenApiRoute(
      "/openapi.json", DescribeRpcs(paths, !api.options().token.empty())));
  return routes;
}

}  // namespace tokendrop::http
