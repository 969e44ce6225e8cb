#include "server/grpc/service.h"

#include <chrono>
#include <future>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "proto/rpc_status.h"
#include "server/grpc/reactors.h"
#include "server/grpc/wire.h"
#include "server/translate_cost.h"
#include "tokendrop/v1/translation.grpc.pb.h"

namespace tokendrop {
namespace {

using Context = grpc::CallbackServerContext;
using Work = std::function<void(WorkBudget::Share&)>;

// Valid until the call's Finish.
CallContext CallOf(const Context* context) {
  const auto deadline = context->deadline();
  return {.deadline = deadline == decltype(deadline)::max()
                          ? absl::InfiniteFuture()
                          : absl::FromChrono(deadline),
          .cancelled = [context] { return context->IsCancelled(); }};
}

std::string Header(const Context& context, const char* name) {
  const auto found = context.client_metadata().find(name);
  if (found == context.client_metadata().end()) return "";
  return {found->second.data(), found->second.size()};
}

RequestRecord Begin(const char* rpc, Context& context) {
  RequestRecord record{.rpc = rpc,
                       .peer = context.peer(),
                       .trace = TraceHeaders::From([&](const char* name) {
                         return Header(context, name);
                       })};
  for (const auto& [name, value] : record.trace.Echo())
    context.AddInitialMetadata(name, value);
  return record;
}

// Makes a call's answer on its own thread.
using Respond = std::function<absl::Status(WorkBudget::Share&, RequestRecord&)>;

template <typename Response>
absl::Status Answer(const absl::StatusOr<Response>& result,
                    grpc::ByteBuffer& wire) {
  return result.ok() ? Serialize(*result, wire) : result.status();
}

using Generated = v1::TranslationService;
using Handlers = Generated::WithRawCallbackMethod_Translate<
    Generated::WithRawCallbackMethod_TranslateDocument<
        Generated::WithRawCallbackMethod_NoisyEval<
            Generated::WithCallbackMethod_ListModels<Generated::Service>>>>;

class Service final : public Handlers {
 public:
  Service(Api& api, std::atomic<int>& running)
      : api_(&api), running_(&running) {}

  grpc::ServerUnaryReactor* Translate(Context* context,
                                      const grpc::ByteBuffer* wire,
                                      grpc::ByteBuffer* answer) override {
    const RequestRecord record = Begin("Translate", *context);
    absl::Status status = Authenticate(*context);
    const bool is_short = wire->Length() <= kMostQuickBytes;
    v1::TranslateRequest request;
    if (status.ok() && is_short) status = Parse(*wire, request);
    if (!status.ok()) return Refuse<grpc::ServerUnaryReactor>(record, status);
    if (!is_short || !IsQuickToStart(request)) {
      return AnswerOnAThread(
          context, *answer, record,
          [=, this](WorkBudget::Share& share, RequestRecord& filled) {
            v1::TranslateRequest large;
            TD_RETURN_IF_ERROR(Parse(*wire, share, large));
            return Answer(
                api_->Translate(large, CallOf(context), &share, filled),
                *answer);
          });
    }
    auto* reactor = new Counted<grpc::ServerUnaryReactor>(*running_);
    api_->StartTranslate(
        request, CallOf(context), record,
        [this, reactor, answer](const RequestRecord& filled,
                                const Api::TranslateResult& result) {
          reactor->Finish(Conclude(filled, Answer(result, *answer)));
        });
    return reactor;
  }

  // Even a short request gets a thread, as it may unpack to a large file.
  grpc::ServerUnaryReactor* TranslateDocument(
      Context* context, const grpc::ByteBuffer* wire,
      grpc::ByteBuffer* answer) override {
    const RequestRecord record = Begin("TranslateDocument", *context);
    const absl::Status status = Authenticate(*context);
    if (!status.ok()) return Refuse<grpc::ServerUnaryReactor>(record, status);
    return AnswerOnAThread(
        context, *answer, record,
        [=, this](WorkBudget::Share& share, RequestRecord& filled) {
          v1::TranslateDocumentRequest request;
          TD_RETURN_IF_ERROR(Parse(*wire, share, request));
          return Answer(
              api_->TranslateDocument(std::move(request), CallOf(context),
                                      share, filled, nullptr),
              *answer);
        });
  }

  Stream* NoisyEval(Context* context, const grpc::ByteBuffer* wire) override {
    RequestRecord record = Begin("NoisyEval", *context);
    absl::Status status = Authenticate(*context);
    absl::StatusOr<Api::Place> taken = status.ok() ? api_->TakePlace() : status;
    if (!taken.ok()) return Refuse<Stream>(record, taken.status());
    const auto stream =
        std::make_shared<WaitedStream>(context, api_->options().stall_timeout);
    const auto send = [stream](const v1::NoisyEvalResponse& message) {
      grpc::ByteBuffer bytes;
      if (Serialize(message, bytes).ok()) stream->Write(bytes);
    };
    status = StartThread([=, this, place = *std::move(taken)](
                             WorkBudget::Share& share) mutable {
      const absl::Status outcome = RunInBackground([&] {
        v1::NoisyEvalRequest request;
        TD_RETURN_IF_ERROR(Parse(*wire, share, request));
        return api_->NoisyEval(request, CallOf(context), share, record, send);
      });
      place.reset();
      stream->FinishAndWait(Conclude(record, outcome));
    });
    return status.ok() ? stream.get() : Refuse<Stream>(record, status);
  }

  grpc::ServerUnaryReactor* ListModels(
      Context* context, const v1::ListModelsRequest* /*request*/,
      v1::ListModelsResponse* response) override {
    const RequestRecord record = Begin("ListModels", *context);
    const absl::Status status = Authenticate(*context);
    if (status.ok()) *response = api_->ListModels();
    grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
    reactor->Finish(Conclude(record, status));
    return reactor;
  }

 private:
  absl::Status Authenticate(const Context& context) const {
    return api_->Authenticate(Header(context, "authorization"));
  }

  grpc::ServerUnaryReactor* AnswerOnAThread(Context* context,
                                            const grpc::ByteBuffer& answer,
                                            RequestRecord record,
                                            const Respond& respond) {
    const auto reactor = std::make_shared<Waited<grpc::ServerUnaryReactor>>(
        context, api_->options().stall_timeout);
    const absl::Status status =
        StartThread([=, this, &answer](WorkBudget::Share& share) mutable {
          const absl::Status outcome =
              RunInBackground([&] { return respond(share, record); });
          reactor->FinishAndWait(Conclude(record, outcome), answer.Length());
        });
    return status.ok() ? reactor.get()
                       : Refuse<grpc::ServerUnaryReactor>(record, status);
  }

  template <typename Reactor>
  Reactor* Refuse(const RequestRecord& record, const absl::Status& status) {
    auto* reactor = new Counted<Reactor>(*running_);
    reactor->Finish(Conclude(record, status));
    return reactor;
  }

  // gRPC's own threads serve all calls, and must not wait for one.
  absl::Status StartThread(Work work) {
    const absl::MutexLock lock(mutex_);
    std::erase_if(threads_, [](const std::future<void>& thread) {
      return thread.wait_for(std::chrono::seconds(0)) ==
             std::future_status::ready;
    });
    ++*running_;
    try {
      threads_.push_back(std::async(std::launch::async, &Service::RunThread,
                                    this, std::move(work)));
    } catch (const std::system_error& error) {
      --*running_;
      return QueueFull(
          absl::StrCat("the server cannot start a thread: ", error.what()));
    }
    return absl::OkStatus();
  }

  void RunThread(const Work& work) {
    WorkBudget::Share share(api_->budget());
    work(share);
    --*running_;
  }

  grpc::Status Conclude(const RequestRecord& record,
                        const absl::Status& status) const {
    return ToGrpc(api_->Conclude(record, status));
  }

  Api* api_;
  std::atomic<int>* running_;
  absl::Mutex mutex_;
  std::vector<std::future<void>> threads_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

std::unique_ptr<grpc::Service> NewTranslationService(
    Api& api, std::atomic<int>& running) {
  return std::make_unique<Service>(api, running);
}

}  // namespace tokendrop
