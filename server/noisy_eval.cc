#include "server/noisy_eval.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/unicode.h"
#include "eval/auto_variants.h"
#include "eval/counts_codec.h"
#include "eval/robustness.h"
#include "server/eval_messages.h"

namespace tokendrop {
namespace {

constexpr size_t kCountsPartBytes = 1 << 20;
constexpr int kMostCompared = 100;
constexpr int64_t kChunkBytes = 4 << 20;
constexpr size_t kRememberedInputs = 1'000'000;

using Send = std::function<void(const v1::NoisyEvalResponse&)>;

struct Job {
  std::vector<NamedModel> models;
  std::vector<Prompt> prompts;  // For each model.
  std::vector<Example> examples;
  EvalOptions options;
  bool keep_texts = false;
  bool send_counts = false;
};

absl::Status CheckLimits(const Limits& limits, const Job& job) {
  const EvalOptions& options = job.options;
  TD_RETURN_IF_ERROR(limits.variants.Check(options.variants));
  TD_RETURN_IF_ERROR(limits.rates.Check(std::ssize(options.rates)));
  TD_RETURN_IF_ERROR(limits.beam.Check(options.translate.search.beam));
  const auto columns = static_cast<int64_t>(options.Columns());
  TD_RETURN_IF_ERROR(limits.noisy_inputs.Check(
      std::ssize(job.models) * std::ssize(job.examples) * columns));
  return CheckVariantBytes(job.examples, options,
                           limits.variant_mib.most << 20);
}

// About the most memory that counting `chunk` takes.
int64_t BytesToCount(const Chunk& chunk, const EvalOptions& options) {
  // An input and its output are held several times, as text and as tokens.
  constexpr int64_t kForAByte = 10;
  constexpr int64_t kForAnInput = 600;
  constexpr int64_t kForNgramsOfAByte = 200;  // One example's at a time.
  int64_t bytes = 0;
  int64_t longest = 0;
  for (const Example& example : chunk) {
    bytes += kForAByte * VariantBytes(example, options) +
             kForAnInput * static_cast<int64_t>(options.Columns());
    int64_t size = std::ssize(example.source);
    for (const std::string& text : example.references) size += std::ssize(text);
    longest = std::max(longest, size);
  }
  return bytes + kForNgramsOfAByte * longest;
}

// What it takes until the call ends, without its texts.
int64_t BytesOf(const SentenceCounts& counts) {
  return static_cast<int64_t>(
      2 * sizeof(counts) +
      counts.outputs.size() * (sizeof(OutputCounts) + sizeof(uint64_t)) +
      counts.faults.size() + counts.choices.size() * sizeof(uint32_t) +
      counts.changed_units.size() * sizeof(uint64_t));
}

absl::StatusOr<Job> Parse(const Backend& backend,
                          const v1::NoisyEvalRequest& request) {
  Job job{.keep_texts = request.options().return_texts()};
  job.send_counts = job.keep_texts || request.options().return_counts();
  const Direction wanted{request.options().source_language(),
                         request.options().target_language()};
  TD_ASSIGN_OR_RETURN(job.models.emplace_back(),
                      backend.models->Find(request.model(), wanted));
  TD_RETURN_IF_ERROR(CheckRange("the number of models to compare with",
                                request.compare_with_size(), 0, kMostCompared));
  for (const std::string& name : request.compare_with()) {
    TD_ASSIGN_OR_RETURN(job.models.emplace_back(),
                        backend.models->Find(name, wanted));
  }
  for (const NamedModel& entry : job.models) {
    TD_ASSIGN_OR_RETURN(job.prompts.emplace_back(),
                        entry.model->PromptFor(wanted));
  }
  TD_RETURN_IF_ERROR(backend.limits.examples.Check(request.examples_size()));
  for (const v1::Example& example : request.examples())
    TD_RETURN_IF_ERROR(
        backend.limits.references.Check(example.references_size()));
  TD_ASSIGN_OR_RETURN(job.examples, ExamplesOf(request));
  TD_ASSIGN_OR_RETURN(
      job.options,
      FromProto(request.options(),
                ChooseTokenizer(job.prompts[0].direction.target, job.examples),
                job.examples[0].noisy_source.has_value()));
  TD_RETURN_IF_ERROR(CheckLimits(backend.limits, job));
  return job;
}

Subject SubjectOf(Translator& translator, const Model& model,
                  const EvalOptions& options) {
  Subject subject{.translator = &translator};
  if (options.unit == NoiseUnit::kPiece) {
    subject.segmenter = [&model](std::string_view text) {
      return model.vocabularies.source->PieceUnits(text);
    };
  }
  return subject;
}

// As many variants as the model that varies most needs.
absl::StatusOr<int> ChooseVariants(
    const Job& job, Scheduler& scheduler, const CallContext& call,
    const std::function<absl::Status(int64_t)>& reserve) {
  int most = 1;
  for (const NamedModel& entry : job.models) {
    ScheduledTranslator translator(scheduler, {entry.model, Priority::kBulk});
    const auto count =
        [&](const Chunk& chunk,
            const EvalOptions& options) -> absl::StatusOr<Counts> {
      TD_RETURN_IF_ERROR(reserve(BytesToCount(chunk, options)));
      return CountChunk(SubjectOf(translator, *entry.model, options), chunk,
                        options, /*keep_texts=*/false, call);
    };
    TD_ASSIGN_OR_RETURN(const int needed,
                        VariantsNeeded(job.examples, job.options, count));
    most = std::max(most, needed);
  }
  return most;
}

// Measures one model after another, and streams progress and counts.
class Run {
 public:
  // `share` already holds `held` bytes for the request.
  Run(const Job& job, const CallContext& call, const Send& send,
      WorkBudget::Share& share, int64_t held)
      : job_(&job), call_(&call), send_(&send), share_(&share), held_(held) {}

  absl::StatusOr<Counts> Measure(Scheduler& scheduler, int system) {
    const std::shared_ptr<const Model>& model = job_->models[system].model;
    const EvalOptions& options = job_->options;
    ScheduledTranslator translator(scheduler, {model, Priority::kBulk});
    const Subject subject = SubjectOf(translator, *model, options);
    TD_ASSIGN_OR_RETURN(const std::vector<Chunk> chunks, Plan(subject));
    int64_t working = 0;
    for (const Chunk& chunk : chunks)
      working = std::max(working, BytesToCount(chunk, options));
    Counts all;
    CountsEncoder encoder;
    for (const Chunk& chunk : chunks) {
      // Growing by doubling, its bytes are there twice for a moment.
      TD_RETURN_IF_ERROR(share_->Resize(
          held_ + working + 2 * static_cast<int64_t>(encoder.size())));
      TD_ASSIGN_OR_RETURN(Counts counts, CountChunk(subject, chunk, options,
                                                    job_->keep_texts, *call_));
      for (SentenceCounts& sentence : counts.sentences) {
        if (job_->send_counts) encoder.Add(sentence);
        sentence.texts = std::vector<Exchange>();
        held_ += BytesOf(sentence);
      }
      all.Add(std::move(counts), options.fragile_sentences);
      SendProgress(chunk.size());
    }
    if (job_->send_counts) {
      for (const std::string& part : std::move(encoder).Finish(all))
        SendCounts(system, part);
    }
    return all;
  }

  void SendProgress(size_t sentences) {
    done_ += static_cast<int64_t>(sentences);
    v1::NoisyEvalResponse response;
    response.mutable_progress()->set_sentences_done(done_);
    response.mutable_progress()->set_sentences_total(
        std::ssize(job_->examples) * std::ssize(job_->models));
    (*send_)(response);
  }

 private:
  absl::StatusOr<std::vector<Chunk>> Plan(const Subject& subject) {
    constexpr size_t kForARememberedInput = 64;
    const size_t inputs = std::min(
        kRememberedInputs, job_->examples.size() * job_->options.Columns());
    TD_RETURN_IF_ERROR(share_->Resize(
        held_ + static_cast<int64_t>(kForARememberedInput * inputs)));
    return PlanChunks(job_->examples, job_->options, subject.segmenter,
                      {.sentences = SentencesFor(kChunkInputs, job_->options),
                       .bytes = kChunkBytes,
                       .remembered = kRememberedInputs},
                      *call_);
  }

  void SendCounts(int system, const std::string& bytes) {
    v1::NoisyEvalResponse response;
    response.mutable_counts()->set_system(system);
    for (size_t at = 0; at < bytes.size() && call_->Check().ok();
         at += kCountsPartBytes) {
      response.mutable_counts()->set_data(bytes.substr(at, kCountsPartBytes));
      (*send_)(response);
    }
  }

  const Job* job_;
  const CallContext* call_;
  const Send* send_;
  WorkBudget::Share* share_;
  int64_t held_;
  int64_t done_ = 0;
};

}  // namespace

absl::Status RunNoisyEval(const Backend& backend,
                          const v1::NoisyEvalRequest& request,
                          const CallContext& call, WorkBudget::Share& share,
                          RequestRecord& record, const Send& send) {
  // As it came, as examples, and as chunks.
  const auto held = static_cast<int64_t>(3 * request.SpaceUsedLong());
  TD_RETURN_IF_ERROR(share.Resize(held));
  TD_ASSIGN_OR_RETURN(Job job, Parse(backend, request));
  record.model = job.models[0].name;
  if (request.options().auto_variants()) {
    TD_ASSIGN_OR_RETURN(
        job.options.variants,
        ChooseVariants(job, *backend.scheduler, call, [&](int64_t bytes) {
          return share.Resize(held + bytes);
        }));
  }

  Run run(job, call, send, share, held);
  run.SendProgress(0);
  Evaluation evaluation{.setup =
                            SetupFor(job.examples, job.options, IcuVersion())};
  for (int i = 0; i < std::ssize(job.models); ++i) {
    const NamedModel& entry = job.models[i];
    TD_ASSIGN_OR_RETURN(Counts counts, run.Measure(*backend.scheduler, i));
    evaluation.systems.push_back(
        {.name = entry.name,
         .model_hash = entry.model->HashFor(job.prompts[i]),
         .counts = std::move(counts),
         .settings = SystemSettings::Of(job.options.translate.text)});
  }
  const v1::NoisyEvalOptions& wishes = request.options();
  const Report report =
      MakeReport(std::move(evaluation),
                 !wishes.has_intervals() || wishes.intervals(), call);
  TD_RETURN_IF_ERROR(call.Check());
  v1::NoisyEvalResponse response;
  *response.mutable_report() = ToProto(report);
  send(response);
  return call.Check();
}

}  // namespace tokendrop
