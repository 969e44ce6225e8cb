#include "server/grpc/service.h"

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <future>
#include <utility>
#include <vector>

#include "core/sha256.h"
#include "proto/convert.h"
#include "proto/rpc_status.h"
#include "server/grpc/list_models.h"
#include "server/grpc/noisy_eval.h"
#include "server/grpc/reactors.h"
#include "server/grpc/translate.h"
#include "tokendrop/v1/translation.grpc.pb.h"

namespace tokendrop {
namespace {

using Context = grpc::CallbackServerContext;

// Valid until the call's Finish.
CallContext CallOf(const Context* context) {
  const auto deadline = context->deadline();
  return {.deadline = deadline == decltype(deadline)::max()
                          ? absl::InfiniteFuture()
                          : absl::FromChrono(deadline),
          .cancelled = [context] { return context->IsCancelled(); }};
}

std::vector<std::string> TextsOf(const v1::TranslateRequest& request) {
  return {request.texts().begin(), request.texts().end()};
}

class Service final : public v1::TranslationService::CallbackService {
 public:
  Service(Backend backend, std::atomic<int>& running)
      : backend_(std::move(backend)),
        budget_(backend_.limits.work_mib),
        running_(&running) {}

  grpc::ServerUnaryReactor* Translate(
      Context* context, const v1::TranslateRequest* request,
      v1::TranslateResponse* response) override {
    RequestRecord record{.rpc = "Translate",
                         .peer = context->peer(),
                         .items = request->texts_size()};
    SearchOptions options;
    const absl::StatusOr<NamedModel> entry = Admit(*context, *request, options);
    if (entry.ok()) record.model = entry->name;
    if (entry.ok() && !IsQuickToStart(*request))
      return TranslateOnAThread(context, *request, *response, entry->model,
                                std::move(options), record);
    auto* reactor = new Counted<grpc::ServerUnaryReactor>(*running_);
    const auto finish = [this, reactor, response,
                         record](const Scheduler::Result& result) {
      reactor->Finish(Conclude(record, Answer(result, *response)));
    };
    if (entry.ok()) {
      backend_.scheduler->Submit({.model = entry->model}, TextsOf(*request),
                                 options, CallOf(context), finish);
    } else {
      finish(entry.status());
    }
    return reactor;
  }

  grpc::ServerWriteReactor<v1::NoisyEvalResponse>* NoisyEval(
      Context* context, const v1::NoisyEvalRequest* request) override {
    RequestRecord record{.rpc = "NoisyEval",
                         .peer = context->peer(),
                         .items = request->examples_size()};
    absl::Status status = Authenticate(*context);
    if (status.ok()) status = TakeEvaluation();
    if (!status.ok()) {
      auto* refusal =
          new Counted<grpc::ServerWriteReactor<v1::NoisyEvalResponse>>(
              *running_);
      refusal->Finish(Conclude(record, status));
      return refusal;
    }
    const auto stream = std::make_shared<WaitedStream<v1::NoisyEvalResponse>>(
        context, backend_.stall_timeout);
    StartThread([=, this]() mutable {
      WorkBudget::Share share(budget_);
      const absl::Status outcome = RunNoisyEval(
          backend_, *request, CallOf(context), share, record,
          [&stream](const auto& message) { stream->Write(message); });
      --evaluations_;
      stream->FinishAndWait(Conclude(record, outcome));
    });
    return stream.get();
  }

  grpc::ServerUnaryReactor* ListModels(
      Context* context, const v1::ListModelsRequest* /*request*/,
      v1::ListModelsResponse* response) override {
    const RequestRecord record{.rpc = "ListModels", .peer = context->peer()};
    const absl::Status status = Authenticate(*context);
    if (status.ok()) *response = DescribeServer(backend_);
    grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
    reactor->Finish(Conclude(record, status));
    return reactor;
  }

 private:
  absl::Status Authenticate(const Context& context) const {
    if (backend_.token.empty()) return absl::OkStatus();
    const auto header = context.client_metadata().find("authorization");
    if (header == context.client_metadata().end()) {
      return absl::UnauthenticatedError("this server needs a bearer token");
    }
    // Comparing digests takes a time that says nothing about the token.
    if (Sha256Of({header->second.data(), header->second.size()}) !=
        Sha256Of("Bearer " + backend_.token)) {
      return absl::UnauthenticatedError("the bearer token is wrong");
    }
    return absl::OkStatus();
  }

  absl::StatusOr<NamedModel> Admit(const Context& context,
                                   const v1::TranslateRequest& request,
                                   SearchOptions& options) const {
    TD_RETURN_IF_ERROR(Authenticate(context));
    TD_RETURN_IF_ERROR(backend_.limits.texts.Check(request.texts_size()));
    TD_ASSIGN_OR_RETURN(options, FromProto(request.options()));
    TD_RETURN_IF_ERROR(backend_.limits.beam.Check(options.beam));
    return backend_.models->Find(request.model());
  }

  grpc::ServerUnaryReactor* TranslateOnAThread(
      Context* context, const v1::TranslateRequest& request,
      v1::TranslateResponse& response,
      const std::shared_ptr<const Model>& model, SearchOptions options,
      const RequestRecord& record) {
    const auto reactor = std::make_shared<Waited<grpc::ServerUnaryReactor>>(
        context, backend_.stall_timeout);
    StartThread([=, this, &request, &response, options = std::move(options)] {
      WorkBudget::Share share(budget_);
      absl::Status status = ReserveFor(request, options, share);
      if (status.ok()) {
        status = Answer(
            backend_.scheduler->Translate({.model = model}, TextsOf(request),
                                          options, CallOf(context)),
            response);
      }
      reactor->FinishAndWait(Conclude(record, status), response.ByteSizeLong());
    });
    return reactor.get();
  }

  // After a success, the caller must lower `evaluations_`.
  absl::Status TakeEvaluation() {
    const absl::MutexLock lock(mutex_);
    const absl::Status room =
        backend_.limits.evaluations.Check(evaluations_ + 1);
    if (!room.ok()) return QueueFull(room.message());
    ++evaluations_;
    return absl::OkStatus();
  }

  // For work that is not decoding: tokenizing, making noise and counting
  // n-grams.
  void StartThread(std::function<void()> work) {
    const absl::MutexLock lock(mutex_);
    std::erase_if(threads_, [](const std::future<void>& thread) {
      return thread.wait_for(std::chrono::seconds(0)) ==
             std::future_status::ready;
    });
    ++*running_;
    threads_.push_back(std::async(
        std::launch::async, [this, work = std::move(work)]() mutable {
          // The workers and gRPC come first.
          constexpr int kNiceness = 10;
          setpriority(PRIO_PROCESS, gettid(),
                      getpriority(PRIO_PROCESS, 0) + kNiceness);
          std::exchange(work,
                        nullptr)();  // It may hold a model's last reference.
          malloc_trim(0);            // Each thread's heap would keep its peak.
          --*running_;
        }));
  }

  grpc::Status Conclude(const RequestRecord& record,
                        absl::Status status) const {
    // To a caller, that code without a retry's delay means that its message is
    // too large.
    if (absl::IsResourceExhausted(status) && !IsQueueFull(status))
      status = absl::InternalError(
          absl::StrCat("the server failed: ", status.message()));
    backend_.telemetry->Finish(record, status);
    return ToGrpc(status);
  }

  const Backend backend_;
  WorkBudget budget_;
  std::atomic<int>* running_;
  std::atomic<int> evaluations_ = 0;
  absl::Mutex mutex_;
  std::vector<std::future<void>> threads_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

std::unique_ptr<grpc::Service> NewTranslationService(
    Backend backend, std::atomic<int>& running) {
  return std::make_unique<Service>(std::move(backend), running);
}

}  // namespace tokendrop
