#include "server/grpc/service.h"

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <future>
#include <new>
#include <system_error>
#include <utility>
#include <vector>

#include "core/sha256.h"
#include "proto/convert.h"
#include "proto/rpc_status.h"
#include "server/grpc/list_models.h"
#include "server/grpc/noisy_eval.h"
#include "server/grpc/reactors.h"
#include "server/grpc/translate.h"
#include "server/grpc/wire.h"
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

std::vector<std::string> TextsOf(const v1::TranslateRequest& request) {
  return {request.texts().begin(), request.texts().end()};
}

absl::Status RunGuarded(const std::function<absl::Status()>& work) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("out of memory");
  }
}

using Generated = v1::TranslationService;
using Handlers = Generated::WithRawCallbackMethod_Translate<
    Generated::WithRawCallbackMethod_NoisyEval<
        Generated::WithCallbackMethod_ListModels<Generated::Service>>>;

class Service final : public Handlers {
 public:
  Service(Backend backend, std::atomic<int>& running)
      : backend_(std::move(backend)),
        budget_(backend_.limits.work_mib),
        running_(&running) {}

  grpc::ServerUnaryReactor* Translate(Context* context,
                                      const grpc::ByteBuffer* wire,
                                      grpc::ByteBuffer* answer) override {
    RequestRecord record{.rpc = "Translate", .peer = context->peer()};
    absl::Status status = Authenticate(*context);
    const bool is_short = wire->Length() <= kMostQuickBytes;
    v1::TranslateRequest request;
    if (status.ok() && is_short) status = Parse(*wire, request);
    if (status.ok() && !(is_short && IsQuickToStart(request)))
      return TranslateOnAThread(context, *wire, *answer, record);
    SearchOptions options;
    const absl::StatusOr<NamedModel> entry =
        status.ok() ? Admit(request, options, record) : status;
    auto* reactor = new Counted<grpc::ServerUnaryReactor>(*running_);
    const auto finish = [this, reactor, answer,
                         record](const Scheduler::Result& result) {
      reactor->Finish(Conclude(record, Answer(result, *answer)));
    };
    if (entry.ok()) {
      backend_.scheduler->Submit({.model = entry->model}, TextsOf(request),
                                 options, CallOf(context), finish);
    } else {
      finish(entry.status());
    }
    return reactor;
  }

  Stream* NoisyEval(Context* context, const grpc::ByteBuffer* wire) override {
    RequestRecord record{.rpc = "NoisyEval", .peer = context->peer()};
    absl::Status status = Authenticate(*context);
    if (status.ok()) status = TakeEvaluation();
    if (!status.ok()) return Refuse<Stream>(record, status);
    const auto stream =
        std::make_shared<WaitedStream>(context, backend_.stall_timeout);
    const auto send = [stream](const v1::NoisyEvalResponse& message) {
      grpc::ByteBuffer bytes;
      if (Serialize(message, bytes).ok()) stream->Write(bytes);
    };
    status = StartThread([=, this](WorkBudget::Share& share) mutable {
      const absl::Status outcome = RunGuarded([&] {
        v1::NoisyEvalRequest request;
        TD_RETURN_IF_ERROR(Parse(*wire, share, request));
        record.items = request.examples_size();
        return RunNoisyEval(backend_, request, CallOf(context), share, record,
                            send);
      });
      --evaluations_;
      stream->FinishAndWait(Conclude(record, outcome));
    });
    if (status.ok()) return stream.get();
    --evaluations_;
    return Refuse<Stream>(record, status);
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

  // Fills in `options`, and what `record` says of the request.
  absl::StatusOr<NamedModel> Admit(const v1::TranslateRequest& request,
                                   SearchOptions& options,
                                   RequestRecord& record) const {
    record.items = request.texts_size();
    TD_RETURN_IF_ERROR(backend_.limits.texts.Check(request.texts_size()));
    TD_ASSIGN_OR_RETURN(options, FromProto(request.options()));
    TD_RETURN_IF_ERROR(backend_.limits.beam.Check(options.beam));
    TD_ASSIGN_OR_RETURN(NamedModel entry,
                        backend_.models->Find(request.model()));
    record.model = entry.name;
    return entry;
  }

  grpc::ServerUnaryReactor* TranslateOnAThread(Context* context,
                                               const grpc::ByteBuffer& wire,
                                               grpc::ByteBuffer& answer,
                                               RequestRecord record) {
    const auto reactor = std::make_shared<Waited<grpc::ServerUnaryReactor>>(
        context, backend_.stall_timeout);
    const absl::Status status = StartThread(
        [=, this, &wire, &answer](WorkBudget::Share& share) mutable {
          const absl::Status outcome = RunGuarded([&] {
            return Answer(TranslateLarge(wire, CallOf(context), share, record),
                          answer);
          });
          reactor->FinishAndWait(Conclude(record, outcome), answer.Length());
        });
    return status.ok() ? reactor.get()
                       : Refuse<grpc::ServerUnaryReactor>(record, status);
  }

  Scheduler::Result TranslateLarge(const grpc::ByteBuffer& wire,
                                   const CallContext& call,
                                   WorkBudget::Share& share,
                                   RequestRecord& record) const {
    v1::TranslateRequest request;
    TD_RETURN_IF_ERROR(Parse(wire, share, request));
    SearchOptions options;
    TD_ASSIGN_OR_RETURN(const NamedModel entry,
                        Admit(request, options, record));
    TD_RETURN_IF_ERROR(ReserveFor(request, options, share));
    return backend_.scheduler->Translate({.model = entry.model},
                                         TextsOf(request), options, call);
  }

  template <typename Reactor>
  Reactor* Refuse(const RequestRecord& record, const absl::Status& status) {
    auto* reactor = new Counted<Reactor>(*running_);
    reactor->Finish(Conclude(record, status));
    return reactor;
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

  // For work that is not decoding: parsing, tokenizing, making noise and
  // counting n-grams.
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
    // The workers and gRPC come first.
    constexpr int kNiceness = 10;
    setpriority(PRIO_PROCESS, gettid(),
                getpriority(PRIO_PROCESS, 0) + kNiceness);
    WorkBudget::Share share(budget_);
    work(share);
    // Each thread's heap would keep its peak.
    constexpr int64_t kWorthReturning = 8 << 20;
    if (share.bytes() >= kWorthReturning) malloc_trim(0);
    --*running_;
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
