// Api::NoisyEval: a request becomes an EvalPlan, and its run a stream.

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "eval/counts_codec.h"
#include "server/api.h"
#include "server/eval_messages.h"
#include "server/heap_meter.h"
#include "server/translate_cost.h"

namespace tokendrop {
namespace {

constexpr size_t kCountsPartBytes = 1 << 20;
constexpr int kMostCompared = 100;

absl::Status CheckLimits(const Limits& limits, const EvalPlan& plan) {
  const EvalOptions& options = plan.options;
  TD_RETURN_IF_ERROR(limits.variants.Check(options.variants));
  TD_RETURN_IF_ERROR(limits.rates.Check(std::ssize(options.rates)));
  TD_RETURN_IF_ERROR(limits.beam.Check(options.translate.search.beam));
  const auto columns = static_cast<int64_t>(options.Columns());
  TD_RETURN_IF_ERROR(limits.noisy_inputs.Check(
      std::ssize(plan.systems) * std::ssize(plan.examples) * columns));
  return CheckVariantBytes(plan.examples, options,
                           limits.variant_mib.most << 20);
}

absl::StatusOr<EvalPlan> PlanOf(const v1::NoisyEvalRequest& request,
                                const Engine& engine, const Limits& limits) {
  const v1::NoisyEvalOptions& wishes = request.options();
  EvalPlan plan{.baseline = wishes.baseline(),
                .gates = GatesOf(wishes),
                .auto_tokenizer = !wishes.has_tokenize(),
                .auto_variants = wishes.auto_variants(),
                .intervals = !wishes.has_intervals() || wishes.intervals(),
                .parallel = 1,  // The call has one thread, and one share.
                .keep_texts = wishes.return_texts()};
  TD_RETURN_IF_ERROR(CheckRange("the number of models to compare with",
                                request.compare_with_size(), 0, kMostCompared));
  const Direction wanted{wishes.source_language(), wishes.target_language()};
  for (int i = 0; i <= request.compare_with_size(); ++i) {
    TD_ASSIGN_OR_RETURN(
        const ModelHandle model,
        engine.Find(i == 0 ? request.model() : request.compare_with(i - 1),
                    wanted));
    TD_ASSIGN_OR_RETURN(plan.systems.emplace_back(),
                        model.AsSystem(wanted, {}));
  }
  TD_RETURN_IF_ERROR(limits.examples.Check(request.examples_size()));
  for (const v1::Example& example : request.examples())
    TD_RETURN_IF_ERROR(limits.references.Check(example.references_size()));
  TD_ASSIGN_OR_RETURN(plan.examples, ExamplesOf(request));
  TD_ASSIGN_OR_RETURN(
      plan.options,
      FromProto(wishes, plan.examples[0].noisy_source.has_value()));
  TD_RETURN_IF_ERROR(CheckLimits(limits, plan));
  return plan;
}

// Sends a run's progress and, if they were asked for, its counts.
class CountsStream {
 public:
  CountsStream(const Api::Send& send, const CallContext& call,
               int64_t sentences, bool with_counts)
      : send_(&send), call_(&call), total_(sentences) {
    if (with_counts) encoder_.emplace();
  }

  // Growing by doubling, the encoder's bytes are there twice for a moment.
  int64_t bytes() const {
    return encoder_ ? 2 * static_cast<int64_t>(encoder_->size()) : 0;
  }

  absl::Status AddChunk(size_t /*system*/, const Counts& counts) {
    for (const SentenceCounts& sentence : counts.sentences) {
      if (encoder_) encoder_->Add(sentence);
    }
    v1::NoisyEvalResponse response;
    response.mutable_progress()->set_sentences_done(
        done_ += std::ssize(counts.sentences));
    response.mutable_progress()->set_sentences_total(total_);
    (*send_)(response);
    return absl::OkStatus();
  }

  absl::Status EndSystem(size_t system, const Counts& counts) {
    if (!encoder_) return absl::OkStatus();
    v1::NoisyEvalResponse response;
    response.mutable_counts()->set_system(static_cast<int>(system));
    for (const std::string& bytes : std::move(*encoder_).Finish(counts)) {
      for (size_t at = 0; at < bytes.size(); at += kCountsPartBytes) {
        TD_RETURN_IF_ERROR(call_->Check());
        response.mutable_counts()->set_data(bytes.substr(at, kCountsPartBytes));
        (*send_)(response);
      }
    }
    encoder_.emplace();
    return absl::OkStatus();
  }

 private:
  const Api::Send* send_;
  const CallContext* call_;
  int64_t total_;
  int64_t done_ = 0;
  std::optional<CountsEncoder> encoder_;
};

// Keeps a share at what the evaluation holds, and what its one running batch of
// texts takes besides. Only the first batch may find the server too busy.
class EvalShare {
 public:
  EvalShare(WorkBudget::Share& share, const CallContext& call)
      : share_(&share), call_(&call) {}

  absl::Status Hold(int64_t bytes) { return Resize(held_ = bytes); }

  absl::StatusOr<std::vector<Translation>> Translate(
      Translator& model, absl::Span<const std::string> sources,
      const TranslateOptions& options, const CallContext& call) {
    HeapMeter meter(call, GrowthInTranslation(options), [this](int64_t bytes) {
      for_a_batch_ = std::max(for_a_batch_, bytes);
      return Resize(held_);
    });
    auto result = model.Translate(sources, options, meter.call());
    TD_RETURN_IF_ERROR(meter.status());
    has_begun_ = true;
    return result;
  }

 private:
  absl::Status Resize(int64_t bytes) {
    bytes += for_a_batch_;
    return has_begun_ ? share_->Await(bytes, *call_) : share_->Resize(bytes);
  }

  WorkBudget::Share* share_;
  const CallContext* call_;
  int64_t held_ = 0;
  int64_t for_a_batch_ = 0;  // The most that any has needed.
  bool has_begun_ = false;
};

class EvalTranslator final : public Translator {
 public:
  EvalTranslator(std::shared_ptr<Translator> model, EvalShare& share)
      : model_(std::move(model)), share_(&share) {}

  absl::StatusOr<std::vector<Translation>> Translate(
      absl::Span<const std::string> sources, const TranslateOptions& options,
      const CallContext& call) override {
    return share_->Translate(*model_, sources, options, call);
  }

 private:
  std::shared_ptr<Translator> model_;
  EvalShare* share_;
};

}  // namespace

absl::Status Api::NoisyEval(const v1::NoisyEvalRequest& request,
                            const CallContext& call, WorkBudget::Share& share,
                            RequestRecord& record, const Send& send) const {
  record.items = request.examples_size();
  // As it came, as examples, and as chunks.
  auto held = static_cast<int64_t>(3 * request.SpaceUsedLong());
  TD_RETURN_IF_ERROR(share.Resize(held));
  TD_ASSIGN_OR_RETURN(EvalPlan plan,
                      PlanOf(request, *engine_, options_.limits));
  record.model = plan.systems[0].info.name;
  // Each system has a copy of the glossary.
  held += std::ssize(plan.systems) *
          static_cast<int64_t>(
              request.options().glossary().SpaceUsedExcludingSelfLong());
  EvalShare memory(share, call);
  TD_RETURN_IF_ERROR(memory.Hold(held));
  for (System& system : plan.systems) {
    system.translator =
        std::make_shared<EvalTranslator>(system.translator, memory);
    system.handling = plan.options.translate.text;
    system.server_variant_bytes = options_.limits.variant_mib.most << 20;
  }

  CountsStream stream(send, call,
                      std::ssize(plan.examples) * std::ssize(plan.systems),
                      plan.keep_texts || request.options().return_counts());
  plan.on_chunk = std::bind_front(&CountsStream::AddChunk, &stream);
  plan.on_system = std::bind_front(&CountsStream::EndSystem, &stream);
  plan.reserve = [&](int64_t bytes) {
    return memory.Hold(held + stream.bytes() + bytes);
  };
  TD_RETURN_IF_ERROR(stream.AddChunk(0, {}));  // The first progress.
  TD_ASSIGN_OR_RETURN(const Report report,
                      engine_->Evaluate(std::move(plan), nullptr, call));
  v1::NoisyEvalResponse response;
  *response.mutable_report() = ToProto(report);
  send(response);
  return call.Check();
}

}  // namespace tokendrop
