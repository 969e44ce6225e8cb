#include "server/api.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <exception>
#include <new>
#include <system_error>
#include <vector>

#include "base/sha256.h"
#include "base/unicode.h"
#include "proto/convert.h"
#include "server/heap_meter.h"
#include "server/translate_cost.h"

namespace tokendrop {
namespace {

std::vector<std::string> TextsOf(const v1::TranslateRequest& request) {
  return {request.texts().begin(), request.texts().end()};
}

void Describe(const Limits& limits, v1::Limits& message) {
  message.set_message_bytes(limits.message_mib.most << 20);
  message.set_texts(limits.texts.most);
  message.set_examples(limits.examples.most);
  message.set_variants(limits.variants.most);
  message.set_rates(limits.rates.most);
  message.set_beam(limits.beam.most);
  message.set_noisy_inputs(limits.noisy_inputs.most);
  message.set_references(limits.references.most);
  message.set_variant_bytes(limits.variant_mib.most << 20);
  message.set_terms(kMaxTerms);
}

void Describe(const ModelInfo& model, v1::ModelInfo& message) {
  message.set_name(model.name);
  message.set_model_hash(model.hash);
  message.set_source_language(model.source_language);
  message.set_target_language(model.target_language);
  message.set_parameters(model.parameters);
  message.set_device(model.device);
  message.set_max_source_length(model.max_source_length);
  message.set_precision(model.precision);
  for (const std::string& tag : model.language_tags)
    message.add_language_tags(tag);
  for (const auto& [source, target] : model.directions) {
    v1::Direction& direction = *message.add_directions();
    direction.set_source_language(source);
    direction.set_target_language(target);
  }
}

}  // namespace

absl::Status Api::Authenticate(std::string_view authorization) const {
  if (options_.token.empty()) return absl::OkStatus();
  if (authorization.empty())
    return absl::UnauthenticatedError("this server needs a bearer token");
  // Comparing digests takes a time that says nothing about the token.
  if (Sha256Of(authorization) != Sha256Of("Bearer " + options_.token))
    return absl::UnauthenticatedError("the bearer token is wrong");
  return absl::OkStatus();
}

absl::StatusOr<ModelHandle> Api::Admit(const v1::TranslateRequest& request,
                                       TranslateOptions& options,
                                       RequestRecord& record) const {
  record.items = request.texts_size();
  TD_RETURN_IF_ERROR(options_.limits.texts.Check(request.texts_size()));
  TD_ASSIGN_OR_RETURN(options, ReadTranslateOptions(request.options()));
  TD_RETURN_IF_ERROR(options_.limits.beam.Check(options.search.beam));
  TD_ASSIGN_OR_RETURN(ModelHandle model,
                      engine_->Find(request.model(), options.direction));
  record.model = model.name();
  return model;
}

Api::TranslateResult Api::Answer(const ModelHandle::Result& result,
                                 const std::string& model_hash,
                                 const RequestRecord& record) const {
  TD_RETURN_IF_ERROR(result.status());
  v1::TranslateResponse response;
  response.set_model_hash(model_hash);
  for (const Translation& translation : *result) {
    for (const Warning& warning : translation.warnings)
      telemetry_->CountWarning(record.model, kFaultNames.Name(warning.kind));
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
  const absl::StatusOr<ModelHandle> model = Admit(request, options, record);
  if (!model.ok()) {
    done(record, model.status());
    return;
  }
  model->Submit(TextsOf(request), options, call,
                [this, hash = model->hash(), record = std::move(record),
                 done = std::move(done)](const ModelHandle::Result& result) {
                  done(record, Answer(result, hash, record));
                });
}

Api::TranslateResult Api::Translate(const v1::TranslateRequest& request,
                                    const CallContext& call,
                                    WorkBudget::Share* share,
                                    RequestRecord& record) const {
  TranslateOptions options;
  TD_ASSIGN_OR_RETURN(const ModelHandle model, Admit(request, options, record));
  if (share == nullptr) {
    return Answer(model.Translate(TextsOf(request), options, call),
                  model.hash(), record);
  }
  TD_ASSIGN_OR_RETURN(const int64_t estimate,
                      ReserveFor(request, options, *share));
  HeapMeter meter(call, GrowthInTranslation(options), [&](int64_t bytes) {
    return share->Resize(std::max(estimate, kBytesOfAThread + bytes));
  });
  const ModelHandle::Result result =
      model.Translate(TextsOf(request), options, meter.call());
  TD_RETURN_IF_ERROR(meter.status());
  return Answer(result, model.hash(), record);
}

absl::StatusOr<Api::Place> Api::TakePlace() {
  const int taken = ++evaluations_;
  Place place(nullptr, [this](void*) { --evaluations_; });
  const absl::Status room = options_.limits.evaluations.Check(taken);
  if (!room.ok()) return QueueFull(room.message());
  return place;
}

v1::ListModelsResponse Api::ListModels() const {
  v1::ListModelsResponse response;
  for (const ModelInfo& model : engine_->Models())
    Describe(model, *response.add_models());
  Describe(options_.limits, *response.mutable_limits());
  response.set_icu_version(IcuVersion());
  response.set_text_version(kTextHandlingVersion);
  return response;
}

absl::Status Api::Conclude(const RequestRecord& record,
                           absl::Status status) const {
  // To a caller, that code without a retry's delay means that its message is
  // too large.
  if (absl::IsResourceExhausted(status) && !IsQueueFull(status))
    status = absl::InternalError(
        absl::StrCat("the server failed: ", status.message()));
  telemetry_->Finish(record, status);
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
  } catch (const std::system_error& error) {
    return QueueFull(
        absl::StrCat("the server cannot start a thread: ", error.what()));
  } catch (const std::exception& error) {
    // Nothing else would answer the call.
    return absl::InternalError(
        absl::StrCat("the server failed: ", error.what()));
  }
}

}  // namespace tokendrop
