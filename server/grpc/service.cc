#include "server/grpc/service.h"

#include <atomic>
#include <chrono>
#include <future>
#include <semaphore>
#include <utility>
#include <vector>

#include "core/sha256.h"
#include "core/unicode.h"
#include "proto/convert.h"
#include "proto/rpc_status.h"
#include "server/grpc/noisy_eval.h"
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

// Lets an ordinary thread write a stream. Deletes itself after Finish.
class BlockingStream final
    : public grpc::ServerWriteReactor<v1::NoisyEvalResponse> {
 public:
  // A write fails only when the call is cancelled, which its context shows.
  void Write(const v1::NoisyEvalResponse& message) {
    StartWrite(&message);
    written_.acquire();
  }

 private:
  void OnWriteDone(bool /*ok*/) override { written_.release(); }
  void OnDone() override { delete this; }

  std::binary_semaphore written_{0};
};

void Describe(const Limits& limits, v1::Limits& message) {
  message.set_message_bytes(limits.message_mib.most << 20);
  message.set_texts(limits.texts.most);
  message.set_examples(limits.examples.most);
  message.set_variants(limits.variants.most);
  message.set_rates(limits.rates.most);
  message.set_beam(limits.beam.most);
  message.set_noisy_inputs(limits.noisy_inputs.most);
}

void Describe(const NamedModel& entry, v1::ModelInfo& message) {
  const Model& model = *entry.model;
  message.set_name(entry.name);
  message.set_model_hash(model.hash);
  message.set_source_language(model.source_language);
  message.set_target_language(model.target_language);
  message.set_parameters(model.parameters);
  message.set_device(model.device.Name());
  message.set_max_source_length(model.config.max_source_length);
  message.set_precision(kPrecisionNames.Name(model.precision));
  const Tokenizer& vocabulary = *model.vocabularies.source;
  for (const TokenId id : vocabulary.language_tags())
    message.add_language_tags(vocabulary.Piece(id));
  for (const Prompt& prompt : model.prompts) {
    v1::Direction& direction = *message.add_directions();
    direction.set_source_language(prompt.direction.source);
    direction.set_target_language(prompt.direction.target);
  }
}

class Service final : public v1::TranslationService::CallbackService {
 public:
  explicit Service(Backend backend) : backend_(std::move(backend)) {}

  grpc::ServerUnaryReactor* Translate(
      Context* context, const v1::TranslateRequest* request,
      v1::TranslateResponse* response) override {
    grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
    RequestRecord record{.rpc = "Translate",
                         .peer = context->peer(),
                         .items = request->texts_size()};
    const absl::StatusOr<NamedModel> entry = Admit(*context, *request);
    if (!entry.ok()) {
      reactor->Finish(Conclude(record, entry.status()));
      return reactor;
    }
    record.model = entry->name;
    const std::vector<std::string> texts(request->texts().begin(),
                                         request->texts().end());
    backend_.scheduler->Submit(
        {.model = entry->model}, texts, FromProto(request->options()),
        CallOf(context),
        [this, reactor, response, record](const Scheduler::Result& result) {
          for (size_t i = 0; result.ok() && i < result->size(); ++i) {
            *response->add_translations() = ToProto((*result)[i]);
          }
          reactor->Finish(Conclude(record, result.status()));
        });
    return reactor;
  }

  grpc::ServerWriteReactor<v1::NoisyEvalResponse>* NoisyEval(
      Context* context, const v1::NoisyEvalRequest* request) override {
    auto* stream = new BlockingStream;
    RequestRecord record{.rpc = "NoisyEval",
                         .peer = context->peer(),
                         .items = request->examples_size()};
    absl::Status status = Authenticate(*context);
    if (status.ok()) {
      status = StartEvaluation([=, this]() mutable {
        const absl::Status outcome = RunNoisyEval(
            backend_, *request, CallOf(context), record,
            [stream](const auto& message) { stream->Write(message); });
        --evaluations_;
        stream->Finish(Conclude(record, outcome));
      });
    }
    if (!status.ok()) stream->Finish(Conclude(record, status));
    return stream;
  }

  grpc::ServerUnaryReactor* ListModels(
      Context* context, const v1::ListModelsRequest* /*request*/,
      v1::ListModelsResponse* response) override {
    const RequestRecord record{.rpc = "ListModels", .peer = context->peer()};
    const absl::Status status = Authenticate(*context);
    if (status.ok()) {
      for (const NamedModel& entry : backend_.models->List()) {
        Describe(entry, *response->add_models());
      }
      Describe(backend_.limits, *response->mutable_limits());
      response->set_icu_version(IcuVersion());
    }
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
                                   const v1::TranslateRequest& request) const {
    TD_RETURN_IF_ERROR(Authenticate(context));
    TD_RETURN_IF_ERROR(backend_.limits.texts.Check(request.texts_size()));
    TD_RETURN_IF_ERROR(
        backend_.limits.beam.Check(FromProto(request.options()).beam));
    return backend_.models->Find(request.model());
  }

  // Gives `work` a thread, which only makes noise and counts n-grams. `work`
  // must lower `evaluations_`.
  absl::Status StartEvaluation(std::function<void()> work) {
    const absl::MutexLock lock(mutex_);
    const absl::Status room =
        backend_.limits.evaluations.Check(evaluations_ + 1);
    if (!room.ok()) return QueueFull(room.message());
    std::erase_if(threads_, [](const std::future<void>& thread) {
      return thread.wait_for(std::chrono::seconds(0)) ==
             std::future_status::ready;
    });
    ++evaluations_;
    threads_.push_back(std::async(std::launch::async, std::move(work)));
    return absl::OkStatus();
  }

  grpc::Status Conclude(const RequestRecord& record,
                        const absl::Status& status) const {
    backend_.telemetry->Finish(record, status);
    return ToGrpc(status);
  }

  const Backend backend_;
  std::atomic<int> evaluations_ = 0;
  absl::Mutex mutex_;
  std::vector<std::future<void>> threads_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

std::unique_ptr<grpc::Service> NewTranslationService(Backend backend) {
  return std::make_unique<Service>(std::move(backend));
}

}  // namespace tokendrop
