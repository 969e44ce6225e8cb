#include "server/grpc/noisy_eval.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "core/unicode.h"
#include "eval/counts_codec.h"
#include "eval/robustness.h"
#include "proto/convert.h"

namespace tokendrop {
namespace {

constexpr size_t kCountsPartBytes = 1 << 20;

using Send = std::function<void(const v1::NoisyEvalResponse&)>;

struct Job {
  std::vector<NamedModel> models;
  std::vector<Prompt> prompts;  // For each model.
  std::vector<Example> examples;
  EvalOptions options;
  bool keep_texts = false;
};

absl::Status CheckLimits(const Limits& limits, const Job& job) {
  const EvalOptions& options = job.options;
  TD_RETURN_IF_ERROR(limits.variants.Check(options.variants));
  TD_RETURN_IF_ERROR(limits.rates.Check(std::ssize(options.rates)));
  TD_RETURN_IF_ERROR(limits.beam.Check(options.beam));
  const auto columns = static_cast<int64_t>(options.Columns());
  TD_RETURN_IF_ERROR(limits.noisy_inputs.Check(
      std::ssize(job.models) * std::ssize(job.examples) * columns));
  // The largest chunk is about that of the longest sources.
  std::vector<int64_t> sizes;
  sizes.reserve(job.examples.size());
  for (const Example& example : job.examples) {
    sizes.push_back(std::ssize(example.source));
  }
  std::ranges::sort(sizes, std::greater());
  sizes.resize(SentencesFor(kChunkInputs, options));
  return limits.variant_mib.Check(
      (std::reduce(sizes.begin(), sizes.end()) * columns) >> 20);
}

absl::StatusOr<Job> Parse(const Backend& backend,
                          const v1::NoisyEvalRequest& request) {
  Job job{.keep_texts = request.options().return_texts()};
  TD_ASSIGN_OR_RETURN(job.models.emplace_back(),
                      backend.models->Find(request.model()));
  for (const std::string& name : request.compare_with()) {
    TD_ASSIGN_OR_RETURN(job.models.emplace_back(), backend.models->Find(name));
  }
  for (const NamedModel& entry : job.models) {
    TD_ASSIGN_OR_RETURN(
        job.prompts.emplace_back(),
        entry.model->PromptFor({request.options().source_language(),
                                request.options().target_language()}));
  }
  TD_RETURN_IF_ERROR(backend.limits.examples.Check(request.examples_size()));
  TD_ASSIGN_OR_RETURN(job.examples, ExamplesOf(request));
  TD_ASSIGN_OR_RETURN(job.options,
                      FromProto(request.options(),
                                ChooseTokenizer(job.prompts[0].direction.target,
                                                job.examples)));
  TD_RETURN_IF_ERROR(CheckLimits(backend.limits, job));
  return job;
}

absl::StatusOr<Counts> Measure(Scheduler& scheduler, const Job& job,
                               const std::shared_ptr<const Model>& model,
                               const CallContext& call,
                               const std::function<void(size_t)>& on_chunk) {
  ScheduledTranslator translator(scheduler, {model, Priority::kBulk});
  Subject subject{.translator = &translator};
  if (job.options.unit == NoiseUnit::kPiece) {
    subject.segmenter = [&model](std::string_view text) {
      return model->vocabularies.source->PieceUnits(text);
    };
  }
  TD_ASSIGN_OR_RETURN(
      const std::vector<Chunk> chunks,
      PlanChunks(job.examples, job.options, subject.segmenter,
                 SentencesFor(kChunkInputs, job.options), call));
  Counts all;
  for (const Chunk& chunk : chunks) {
    TD_ASSIGN_OR_RETURN(Counts counts, CountChunk(subject, chunk, job.options,
                                                  job.keep_texts, call));
    all.Add(std::move(counts), job.options.fragile_sentences);
    on_chunk(chunk.size());
  }
  return all;
}

void SendCounts(int system, const Counts& counts, const Send& send) {
  const std::string bytes = EncodeCounts(counts);
  v1::NoisyEvalResponse response;
  response.mutable_counts()->set_system(system);
  for (size_t at = 0; at < bytes.size(); at += kCountsPartBytes) {
    response.mutable_counts()->set_data(bytes.substr(at, kCountsPartBytes));
    send(response);
  }
}

}  // namespace

absl::Status RunNoisyEval(const Backend& backend,
                          const v1::NoisyEvalRequest& request,
                          const CallContext& call, RequestRecord& record,
                          const Send& send) {
  TD_ASSIGN_OR_RETURN(const Job job, Parse(backend, request));
  record.model = job.models[0].name;

  v1::NoisyEvalResponse response;
  v1::Progress& progress = *response.mutable_progress();
  progress.set_sentences_total(std::ssize(job.examples) *
                               std::ssize(job.models));
  const auto advance = [&](size_t sentences) {
    progress.set_sentences_done(progress.sentences_done() +
                                static_cast<int64_t>(sentences));
    send(response);
  };
  advance(0);

  Evaluation evaluation{.setup =
                            SetupFor(job.examples, job.options, IcuVersion())};
  for (size_t i = 0; i < job.models.size(); ++i) {
    const NamedModel& entry = job.models[i];
    TD_ASSIGN_OR_RETURN(Counts counts, Measure(*backend.scheduler, job,
                                               entry.model, call, advance));
    evaluation.systems.push_back(
        {.name = entry.name,
         .model_hash = entry.model->HashFor(job.prompts[i]),
         .counts = std::move(counts)});
  }
  const v1::NoisyEvalOptions& wishes = request.options();
  if (wishes.return_counts() || wishes.return_texts()) {
    for (int i = 0; i < std::ssize(evaluation.systems); ++i) {
      SendCounts(i, evaluation.systems[i].counts, send);
    }
  }
  const Report report =
      MakeReport(std::move(evaluation),
                 !wishes.has_intervals() || wishes.intervals(), call);
  TD_RETURN_IF_ERROR(call.Check());
  *response.mutable_report() = ToProto(report);
  send(response);
  return call.Check();
}

}  // namespace tokendrop
