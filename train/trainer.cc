#include "train/trainer.h"

#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "core/files.h"
#include "core/json_fields.h"
#include "core/progress.h"
#include "model/checkpoint.h"
#include "train/run_start.h"
#include "train/validation.h"

namespace tokendrop {
namespace {

constexpr int kMostSkipsInARow = 20;

// Keys of the random streams, beside the seed and the epoch or step.
enum Stream : uint8_t { kBatches, kTokenDrop, kDropout };

struct Parts {
  Recipe recipe;
  const TrainingData* data;
  RunOptions options;
  TrainingState state;
  Corpus corpus;
  Corpus validation;
  std::unique_ptr<Learner> learner;
  TrainingLog log;
};

class Run : private Parts {
 public:
  explicit Run(Parts parts)
      : Parts(std::move(parts)),
        epoch_steps_(corpus.BatchCount(recipe.batch_tokens)),
        total_steps_(recipe.schedule.max_steps > 0
                         ? recipe.schedule.max_steps
                         : recipe.schedule.epochs * epoch_steps_) {}

  absl::StatusOr<TrainingResult> Finish() {
    Note(absl::StrFormat(
        "training on %s with %d threads: %d pairs, %d steps of %d an epoch",
        options.device.Name(), options.threads, corpus.size(), total_steps_,
        epoch_steps_));
    TrainingResult result;
    if (state.step >= total_steps_) {
      // A kill may have come between the state's save and the checkpoint's.
      TD_RETURN_IF_ERROR(Save());
      TD_ASSIGN_OR_RETURN(result.validation, Validate());
    }
    Progress progress("training", "steps", state.step);
    while (state.step < total_steps_) {
      TD_ASSIGN_OR_RETURN(const StepResult step, Step());
      progress.Update(state.step, total_steps_,
                      absl::StrFormat("loss %.2f", step.loss));
      TD_RETURN_IF_ERROR(Record(result.validation));
    }
    result.steps = state.step;
    return result;
  }

 private:
  double LearningRate() const {
    return recipe.schedule.RateAt(state.step, total_steps_);
  }

  Random StreamFor(Stream stream, int64_t index) const {
    return Random::For({recipe.seed, stream, static_cast<uint64_t>(index)});
  }

  TrainingBatch NextBatch() {
    if (batches_.empty() || state.step % epoch_steps_ == 0) {
      batches_ = corpus.Deal(recipe.batch_tokens,
                             StreamFor(kBatches, state.step / epoch_steps_));
    }
    TrainingBatch batch = corpus.Gather(batches_[state.step % epoch_steps_]);
    Random random = StreamFor(kTokenDrop, state.step);
    DropTokens(recipe.drop, state.vocabularies.source->special(),
               state.vocabularies.target->special(), random, batch,
               state.vocabularies.source->language_tags());
    return batch;
  }

  absl::StatusOr<StepResult> Step() {
    const absl::Time start = absl::Now();
    const TrainingBatch batch = NextBatch();
    ++state.step;
    TD_ASSIGN_OR_RETURN(const StepResult result,
                        learner->Step(batch, LearningRate(),
                                      StreamFor(kDropout, state.step).Next()));
    log.Add(result, std::ssize(batch.labels), absl::Now() - start);
    skips_in_a_row_ = result.skipped ? skips_in_a_row_ + 1 : 0;
    if (result.skipped) {
      Warn(absl::StrCat("skipped step ", state.step, ": loss not finite"));
    }
    if (skips_in_a_row_ == kMostSkipsInARow) {
      return absl::InternalError(
          absl::StrCat("the loss was not finite for ", kMostSkipsInARow,
                       " steps in a row; lower --learning-rate"));
    }
    return result;
  }

  // Saves, validates and logs, as far as each is due.
  absl::Status Record(Validation& latest) {
    const bool last = state.step == total_steps_;
    const bool stop =
        !last && options.stop_requested && options.stop_requested();
    // Weights that give no finite loss must not replace the last save.
    const bool save = last || (skips_in_a_row_ == 0 &&
                               (stop || state.step % options.save_every == 0));
    TrainingLog::Entry entry{.step = state.step,
                             .epoch = static_cast<double>(state.step) /
                                      static_cast<double>(epoch_steps_),
                             .learning_rate = LearningRate()};
    if (save) TD_RETURN_IF_ERROR(Save());
    if (save && !stop) {
      TD_ASSIGN_OR_RETURN(latest, Validate());
      entry.validation = latest;
      Note(absl::StrFormat(
          "step %d, epoch %.1f: validation perplexity %.2f, BLEU %.2f",
          entry.step, entry.epoch, latest.perplexity, latest.bleu));
    }
    if (save || state.step % options.log_every == 0) {
      TD_RETURN_IF_ERROR(log.Write(entry));
    }
    if (!stop) return absl::OkStatus();
    return absl::AbortedError(absl::StrCat("stopped after step ", state.step,
                                           "; the same command resumes"));
  }

  Checkpoint ToCheckpoint() const {
    Json settings = FixedSettings(recipe);
    settings.update(Settings(recipe.schedule));
    Checkpoint checkpoint{
        .info = {.config = state.config,
                 .source_language = data->source_language,
                 .target_language = data->target_language,
                 .training = DumpJson({{"steps", state.step},
                                       {"updates", state.learner.updates},
                                       {"pairs", corpus.size()},
                                       {"data_sha256", state.data_hash},
                                       {"settings", settings}}),
                 .vocabularies = state.vocabularies},
        .weights = state.learner.weights};
    checkpoint.weights.erase(kRtdWeight);
    checkpoint.weights.erase(kRtdBias);
    return checkpoint;
  }

  // The state goes first, so that no checkpoint is ever without one.
  absl::Status Save() {
    TD_ASSIGN_OR_RETURN(state.learner, learner->State());
    TD_RETURN_IF_ERROR(
        SaveTrainingState(state, JoinPath(options.output, kTrainingStateFile)));
    return SaveCheckpoint(ToCheckpoint(), options.output);
  }

  // Of the weights last saved.
  absl::StatusOr<Validation> Validate() {
    Validation result;
    TD_ASSIGN_OR_RETURN(result.perplexity,
                        Perplexity(*learner, validation, recipe.batch_tokens));
    TD_ASSIGN_OR_RETURN(result.bleu,
                        GreedyBleu(ToCheckpoint(), data->validation,
                                   options.device, options.threads));
    return result;
  }

  int64_t epoch_steps_;
  int64_t total_steps_;
  std::vector<std::vector<int>> batches_;  // Of the current epoch.
  int skips_in_a_row_ = 0;
};

}  // namespace

absl::StatusOr<TrainingResult> Train(const Recipe& recipe,
                                     const TrainingData& data,
                                     const RunOptions& options) {
  TD_RETURN_IF_ERROR(Validate(recipe));
  TD_RETURN_IF_ERROR(
      CheckRange("--save-every", options.save_every, 1, 1 << 30));
  TD_RETURN_IF_ERROR(CheckRange("--log-every", options.log_every, 1, 1 << 30));
  TD_RETURN_IF_ERROR(MakeFolder(options.output));
  TD_ASSIGN_OR_RETURN(const Descriptor lock, LockFolder(options.output));

  const Recipe effective = Effective(recipe);
  TD_ASSIGN_OR_RETURN(RunStart start,
                      StartRun(effective, data.training, options.output));
  const TrainingState& state = start.state;
  TD_ASSIGN_OR_RETURN(Corpus validation,
                      EncodeCorpus(data.validation, state.vocabularies,
                                   recipe.max_length, "validation"));
  TD_ASSIGN_OR_RETURN(std::unique_ptr<Learner> learner,
                      Learner::Create(state.config, state.learner,
                                      effective.learner, options.device));
  TD_ASSIGN_OR_RETURN(TrainingLog log,
                      TrainingLog::Open(options.output, state.step));
  return Run({.recipe = effective,
              .data = &data,
              .options = options,
              .state = std::move(start.state),
              .corpus = std::move(start.corpus),
              .validation = std::move(validation),
              .learner = std::move(learner),
              .log = std::move(log)})
      .Finish();
}

}  // namespace tokendrop
