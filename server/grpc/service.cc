#include "server/grpc/service.h"

#include <grpcpp/impl/proto_utils.h>
#include <grpcpp/impl/server_callback_handlers.h>
#include <grpcpp/impl/service_type.h>

#include <chrono>
#include <future>
#include <list>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "server/grpc/intake.h"
#include "server/grpc/wire.h"
#include "server/translate_cost.h"

namespace tokendrop {
namespace {

template <typename Response>
absl::Status Answer(const absl::StatusOr<Response>& result, RpcCall& call) {
  return result.ok() ? Serialize(*result, call.answer()) : result.status();
}

// Frees the bytes of the request once it is parsed.
absl::Status TakeRequest(RpcCall& call, WorkBudget::Share& share,
                         google::protobuf::Message& request) {
  absl::Status status = Parse(call.request(), share, request);
  call.request().Clear();
  return status;
}

class Service final : public grpc::Service {
 public:
  Service(Api& api, std::atomic<int>& running)
      : api_(&api), running_(&running), intake_(api) {
    Add("Translate", &Service::Translate);
    Add("TranslateDocument", &Service::TranslateDocument);
    Add("NoisyEval", &Service::NoisyEval);
    Add("ListModels", &Service::ListModels);
  }

 private:
  using Call = Intake::Call;
  using Work = std::function<absl::Status(RpcCall&, WorkBudget::Share&)>;

  // As generated code does for a method that streams both ways.
  void Add(const char* rpc, void (Service::*handle)(const Call&)) {
    namespace rpcs = grpc::internal;
    paths_.push_back(absl::StrCat("/tokendrop.v1.TranslationService/", rpc));
    AddMethod(new rpcs::RpcServiceMethod(
        paths_.back().c_str(), rpcs::RpcMethod::BIDI_STREAMING, nullptr));
    const auto start = [=, this](grpc::CallbackServerContext* context) {
      const Call call = RpcCall::Start(rpc, *context, *api_, *running_);
      const absl::Status known =
          api_->Authenticate(call->Header("authorization"));
      if (known.ok()) {
        intake_.Read(call, std::bind_front(handle, this));
      } else {
        call->End(known);
      }
      return call.get();
    };
    MarkMethodRawCallback(
        static_cast<int>(paths_.size()) - 1,
        new rpcs::CallbackBidiHandler<grpc::ByteBuffer, grpc::ByteBuffer>(
            start));
  }

  void Translate(const Call& call) {
    const bool is_short = call->request().Length() <= kMostQuickBytes;
    v1::TranslateRequest request;
    const absl::Status status =
        is_short ? Parse(call->request(), request) : absl::OkStatus();
    if (!status.ok()) {
      call->End(status);
    } else if (is_short && IsQuickToStart(request)) {
      api_->StartTranslate(request, call->context(), call->record(),
                           [call](const RequestRecord& filled,
                                  const Api::TranslateResult& result) {
                             call->record() = filled;
                             call->End(Answer(result, *call));
                           });
    } else {
      OnAThread(call, [this](RpcCall& own, WorkBudget::Share& share) {
        v1::TranslateRequest large;
        TD_RETURN_IF_ERROR(TakeRequest(own, share, large));
        return Answer(
            api_->Translate(large, own.context(), &share, own.record()), own);
      });
    }
  }

  // Even a short request gets a thread, as it may unpack to a large file.
  void TranslateDocument(const Call& call) {
    OnAThread(call, [this](RpcCall& own, WorkBudget::Share& share) {
      v1::TranslateDocumentRequest request;
      TD_RETURN_IF_ERROR(TakeRequest(own, share, request));
      return Answer(api_->TranslateDocument(std::move(request), own.context(),
                                            share, own.record(), nullptr),
                    own);
    });
  }

  void NoisyEval(const Call& call) {
    absl::StatusOr<Api::Place> taken = api_->TakePlace();
    if (!taken.ok()) {
      call->End(taken.status());
      return;
    }
    OnAThread(call, [this, taken = *std::move(taken)](
                        RpcCall& own, WorkBudget::Share& share) mutable {
      const Api::Place place = std::move(taken);  // Free before the call ends.
      v1::NoisyEvalRequest request;
      TD_RETURN_IF_ERROR(TakeRequest(own, share, request));
      return api_->NoisyEval(request, own.context(), share, own.record(),
                             [&own](const v1::NoisyEvalResponse& message) {
                               grpc::ByteBuffer bytes;
                               if (Serialize(message, bytes).ok())
                                 own.Send(bytes);
                             });
    });
  }

  void ListModels(const Call& call) {
    call->End(Serialize(api_->ListModels(), call->answer()));
  }

  // gRPC's own threads serve all calls, and must not wait for one.
  void OnAThread(const Call& call, Work work) {
    try {
      const absl::MutexLock lock(mutex_);
      std::erase_if(threads_, [](const std::future<void>& thread) {
        return thread.wait_for(std::chrono::seconds(0)) ==
               std::future_status::ready;
      });
      threads_.push_back(std::async(std::launch::async, &Service::RunThread,
                                    this, call, std::move(work)));
    } catch (const std::system_error& error) {
      call->End(QueueFull(
          absl::StrCat("the server cannot start a thread: ", error.what())));
    }
  }

  void RunThread(const Call& call, const Work& work) {
    WorkBudget::Share share(api_->budget());
    const absl::Status status =
        RunInBackground([&] { return work(*call, share); });
    share.KeepOnly(static_cast<int64_t>(call->answer().Length()));
    call->EndAndWait(status);
  }

  Api* api_;
  std::atomic<int>* running_;
  std::list<std::string> paths_;  // gRPC does not copy them.
  Intake intake_;
  absl::Mutex mutex_;
  std::vector<std::future<void>> threads_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

std::unique_ptr<grpc::Service> NewTranslationService(
    Api& api, std::atomic<int>& running) {
  return std::make_unique<Service>(api, running);
}

}  // namespace tokendrop
