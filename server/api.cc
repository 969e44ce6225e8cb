#include "server/api.h"

#include <sys/resource.h>
#include <unistd.h>

#include <new>
#include <string>
#include <vector>

#include "base/sha256.h"
#include "proto/convert.h"
#include "server/list_models.h"
#include "server/noisy_eval.h"
#include "server/translate_cost.h"

namespace tokendrop {
namespace {

std::vector<std::string> TextsOf(const v1::TranslateRequest& request) {
  return {request.texts().begin(), request.texts().end()};
}

}  // namespace

absl::Status Api::Authenticate(std::string_view authorization) const {
  if (backend_.token.empty()) return absl::OkStatus();
  if (authorization.empty())
    return absl::UnauthenticatedError("this server needs a bearer token");
  // Comparing digests takes a time that says nothing about the token.
  if (Sha256Of(authorization) != Sha256Of("Bearer " + backend_.token))
    return absl::UnauthenticatedError("the bearer token is wrong");
  return absl::OkStatus();
}

absl::StatusOr<NamedModel> Api::Admit(const v1::TranslateRequest& request,
                                      TranslateOptions& options,
                                      RequestRecord& record) const {
  record.items = request.texts_size();
  TD_RETURN_IF_ERROR(backend_.limits.texts.Check(request.texts_size()));
  TD_ASSIGN_OR_RETURN(options, ReadTranslateOptions(request.options()));
  TD_RETURN_IF_ERROR(backend_.limits.beam.Check(options.search.beam));
  TD_ASSIGN_OR_RETURN(
      NamedModel entry,
      backend_.models->Find(request.model(), options.direction));
  record.model = entry.name;
  return entry;
}

Api::TranslateResult Api::Answer(const Scheduler::Result& result,
                                 const std::string& model_hash,
                                 const RequestRecord& record) const {
  TD_RETURN_IF_ERROR(result.status());
  v1::TranslateResponse response;
  response.set_model_hash(model_hash);
  for (const Translation& translation : *result) {
    backend_.telemetry->CountWarnings(record.model, translation);
    *response.add_translations() = ToProto(translation);
  }
  return response;
}

void Api::StartTranslate(
    const v1::TranslateRequest& request, const CallContext& call,
    RequestRecord record,
    std::function<void(const RequestRecord&, const TranslateResult&)> done)
    const {
  TranslateOptions options;
  const absl::StatusOr<NamedModel> entry = Admit(request, options, record);
  if (!entry.ok()) {
    done(record, entry.status());
    return;
  }
  backend_.scheduler->Submit(
      {.model = entry->model}, TextsOf(request), options, call,
      [this, hash = entry->model->hash, record = std::move(record),
       done = std::move(done)](const Scheduler::Result& result) {
        done(record, Answer(result, hash, record));
      });
}

Api::TranslateResult Api::Translate(const v1::TranslateRequest& request,
                                    const CallContext& call,
                                    WorkBudget::Share* share,
                                    RequestRecord& record) const {
  TranslateOptions options;
  TD_ASSIGN_OR_RETURN(const NamedModel entry, Admit(request, options, record));
  if (share != nullptr)
    TD_RETURN_IF_ERROR(ReserveFor(request, options, *share));
  return Answer(backend_.scheduler->Translate({.model = entry.model},
                                              TextsOf(request), options, call),
                entry.model->hash, record);
}

absl::StatusOr<Api::Place> Api::TakePlace() {
  const int taken = ++evaluations_;
  Place place(nullptr, [this](void*) { --evaluations_; });
  const absl::Status room = backend_.limits.evaluations.Check(taken);
  if (!room.ok()) return QueueFull(room.message());
  return place;
}

absl::Status Api::NoisyEval(const v1::NoisyEvalRequest& request,
                            const CallContext& call, WorkBudget::Share& share,
                            RequestRecord& record, const Send& send) const {
  record.items = request.examples_size();
  return RunNoisyEval(backend_, request, call, share, record, send);
}

v1::ListModelsResponse Api::ListModels() const {
  return DescribeServer(backend_);
}

absl::Status Api::Conclude(const RequestRecord& record,
                           absl::Status status) const {
  // To a caller, that code without a retry's delay means that its message is
  // too large.
  if (absl::IsResourceExhausted(status) && !IsQueueFull(status))
    status = absl::InternalError(
        absl::StrCat("the server failed: ", status.message()));
  backend_.telemetry->Finish(record, status);
  return status;
}

absl::Status RunInBackground(absl::FunctionRef<absl::Status()> work) {
  constexpr int kNiceness = 10;
  // On Linux, 0 is this thread alone, and the process's id is its main thread.
  setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, getpid()) + kNiceness);
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("out of memory");
  }
}

}  // namespace tokendrop
