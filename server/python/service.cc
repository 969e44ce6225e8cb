#include "server/python/service.h"

#include <utility>

namespace tokendrop {
namespace {

Limits NoLimits() {
  Limits limits;
  limits.message_mib.most = 1024;  // Protobuf cannot have 2 GiB.
  for (Limit* limit : {&limits.texts, &limits.examples, &limits.references,
                       &limits.variants, &limits.rates, &limits.noisy_inputs,
                       &limits.variant_mib, &limits.work_mib})
    limit->most = int64_t{1} << 40;
  return limits;
}

template <typename Request>
absl::StatusOr<Request> Parsed(std::string_view bytes) {
  Request request;
  if (request.ParseFromString(bytes)) return request;
  return Invalid("the request cannot be parsed; it must be under 2 GiB");
}

template <typename Response>
absl::Status SendTo(const LocalService::Send& send,
                    const absl::StatusOr<Response>& response) {
  TD_RETURN_IF_ERROR(response.status());
  std::string bytes;
  if (!response->SerializeToString(&bytes))
    return Invalid("the answer would have over 2 GiB; ask for less at a time");
  send(bytes);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::unique_ptr<LocalService>> LocalService::Open(
    std::vector<ModelSpec> specs, EngineOptions options) {
  std::unique_ptr<LocalService> service(new LocalService);
  options.observer = &service->heard_;
  TD_ASSIGN_OR_RETURN(service->engine_,
                      Engine::Open(std::move(specs), std::move(options)));
  service->api_ = std::make_unique<Api>(*service->engine_, service->telemetry_,
                                        ApiOptions{.limits = NoLimits()});
  return service;
}

absl::Status LocalService::Answer(std::string_view rpc,
                                  std::string_view request,
                                  const CallContext& call, const Send& send) {
  WorkBudget::Share share(api_->budget());
  RequestRecord record;
  if (rpc == "Translate") {
    TD_ASSIGN_OR_RETURN(const auto texts,
                        Parsed<v1::TranslateRequest>(request));
    return SendTo(send, api_->Translate(texts, call, &share, record));
  }
  if (rpc == "TranslateDocument") {
    TD_ASSIGN_OR_RETURN(auto document,
                        Parsed<v1::TranslateDocumentRequest>(request));
    return SendTo(send, api_->TranslateDocument(std::move(document), call,
                                                share, record, nullptr));
  }
  if (rpc == "NoisyEval") {
    TD_ASSIGN_OR_RETURN(const auto job, Parsed<v1::NoisyEvalRequest>(request));
    return api_->NoisyEval(job, call, share, record,
                           [&send](const v1::NoisyEvalResponse& event) {
                             send(event.SerializeAsString());
                           });
  }
  if (rpc == "ListModels")
    return SendTo<v1::ListModelsResponse>(send, api_->ListModels());
  return absl::UnimplementedError(absl::StrCat("no RPC is named ", rpc));
}

}  // namespace tokendrop
