#include "train/run/trainer.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "flags/console/progress.h"
#include "train/data/batches.h"
#include "train/run/run_folder.h"

namespace tokendrop {
namespace {

constexpr int kMostSkipsInARow = 20;

// The loop that every rank runs.
class Run {
 public:
  Run(Recipe recipe, RunOptions options)
      : recipe_(std::move(recipe)),
        options_(std::move(options)),
        ranks_(options_.placement.ranks) {}

  absl::Status Start(TrainingData data) {
    absl::StatusOr<RunStart> start;
    if (ranks_->leads()) start = OpenFolder(std::move(data));
    TD_RETURN_IF_ERROR(
        ranks_->Agree(ranks_->leads() ? start.status() : absl::OkStatus()));
    if (!ranks_->leads()) {
      start = About("every rank must see the same --output",
                    OpenRun(recipe_, options_.output));
    }
    if (options_.on_start) options_.on_start();
    return ranks_->Agree(start.ok() ? Adopt(*start) : start.status());
  }

  absl::StatusOr<TrainingResult> Train() {
    TD_ASSIGN_OR_RETURN(bool done, Done());
    if (done) TD_RETURN_IF_ERROR(Save(/*validate=*/true));
    std::optional<Progress> progress;
    if (folder_) progress.emplace("training", "steps", step_);
    while (!done) {
      TD_ASSIGN_OR_RETURN(const StepResult result, Step());
      if (progress) {
        progress->Update(step_, total_steps_,
                         absl::StrFormat("loss %.2f", result.losses.total));
      }
      TD_RETURN_IF_ERROR(Record());
      TD_ASSIGN_OR_RETURN(done, Done());
    }
    if (!folder_) return TrainingResult();
    if (step_ > total_steps_)
      Note(absl::StrCat("note: the run is already past step ", total_steps_));
    if (step_ < total_steps_) {
      Note(absl::StrCat("stopping early: no new best within --patience ",
                        recipe_.schedule.patience));
    }
    return folder_->Result();
  }

 private:
  absl::StatusOr<RunStart> OpenFolder(TrainingData data) {
    TD_ASSIGN_OR_RETURN(auto opened,
                        RunFolder::Open(recipe_, std::move(data), options_));
    folder_ = std::make_unique<RunFolder>(std::move(opened.first));
    return std::move(opened.second);
  }

  absl::Status Adopt(const RunStart& start) {
    const Placement& placement = options_.placement;
    TD_ASSIGN_OR_RETURN(learner_,
                        Learner::Create(start.state.config, start.state.learner,
                                        recipe_.learner, placement,
                                        recipe_.adapter.rank > 0
                                            ? &recipe_.init->checkpoint.weights
                                            : nullptr));
    batches_ = std::make_unique<Batches>(BatchesOf(start, recipe_));
    step_ = start.state.step;
    total_steps_ = recipe_.schedule.max_steps > 0
                       ? recipe_.schedule.max_steps
                       : recipe_.schedule.epochs * batches_->per_epoch();
    if (options_.time_left) {
      const bool goes_on =
          step_ == 0 || options_.time_left() > absl::ZeroDuration();
      total_steps_ = step_ + (goes_on ? 1 : 0);
    }
    if (!folder_) return absl::OkStatus();
    Note(absl::StrFormat(
        "training on %s in %s with %d threads%s: %d pairs, %s, %d an epoch",
        placement.device.Name(), kPrecisionNames.Name(placement.precision),
        options_.threads,
        ranks_->size() > 1
            ? absl::StrCat(" on each of ", ranks_->size(), " ranks")
            : "",
        start.corpus.size(),
        options_.time_left ? "as many steps as time allows"
                           : absl::StrCat(total_steps_, " steps"),
        batches_->per_epoch()));
    if (!options_.time_left && step_ < total_steps_ &&
        total_steps_ <= recipe_.schedule.warmup_steps) {
      Warn(absl::StrCat("the run ends at step ", total_steps_,
                        ", inside the warm-up of ",
                        recipe_.schedule.warmup_steps,
                        " steps, so the learning rate only rises; lower "
                        "--warmup-steps, or train for longer"));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<bool> Done() const {
    return ranks_->Any(step_ >= total_steps_ ||
                       (folder_ && folder_->OutOfPatience()));
  }

  TrainingLog::Entry Now() const {
    return {.step = step_,
            .epoch = static_cast<double>(step_) /
                     static_cast<double>(batches_->per_epoch()),
            .learning_rate = recipe_.schedule.RateAt(step_, total_steps_)};
  }

  absl::StatusOr<StepResult> Step() {
    const absl::Time start = absl::Now();
    const TrainingBatch batch = batches_->At(++step_);
    absl::StatusOr<StepResult> result = learner_->Step(
        batch, Now().learning_rate, batches_->DropoutSeed(step_));
    if (absl::IsResourceExhausted(result.status())) {
      return absl::ResourceExhaustedError(absl::StrCat(
          "out of memory in step ", step_, "; raise --accumulate (",
          result.status().message(), ")"));
    }
    TD_RETURN_IF_ERROR(result.status());
    if (options_.time_left) FitToTime(absl::Now() - start);
    skips_in_a_row_ = result->skipped ? skips_in_a_row_ + 1 : 0;
    if (folder_) {
      folder_->log().Add(*result, std::ssize(batch.labels),
                         absl::Now() - start);
      if (result->skipped)
        Warn(absl::StrCat("skipped step ", step_, ": loss not finite"));
    }
    if (skips_in_a_row_ < kMostSkipsInARow) return result;
    return ranks_->Agree(absl::InternalError(
        absl::StrCat("the loss was not finite for ", kMostSkipsInARow,
                     " steps in a row; lower --learning-rate")));
  }

  void FitToTime(absl::Duration last_step) {
    timed_ += last_step;
    const absl::Duration pace = timed_ / ++timed_steps_;
    total_steps_ = step_ + std::max<int64_t>(0, options_.time_left() / pace);
  }

  // Saves, validates and logs, as far as each is due.
  absl::Status Record() {
    const bool last = step_ == total_steps_;
    TD_ASSIGN_OR_RETURN(const bool stop,
                        ranks_->Any(!last && options_.stop_requested &&
                                    options_.stop_requested()));
    const bool regular = last || step_ % options_.save_every == 0;
    // Weights that give no finite loss must not replace the last save.
    if (last || (skips_in_a_row_ == 0 && (stop || regular))) {
      TD_RETURN_IF_ERROR(Save(/*validate=*/regular));
    } else if (step_ % options_.log_every == 0) {
      TD_RETURN_IF_ERROR(ranks_->Agree(folder_ ? folder_->log().Write(Now())
                                               : absl::OkStatus()));
    }
    if (!stop) return absl::OkStatus();
    return ranks_->Agree(absl::AbortedError(absl::StrCat(
        "stopped after step ", step_, "; the same command resumes")));
  }

  absl::Status Save(bool validate) {
    return ranks_->Agree(folder_ ? folder_->Save(*learner_, Now(), validate)
                                 : absl::OkStatus());
  }

  Recipe recipe_;
  RunOptions options_;
  Ranks* ranks_;
  std::unique_ptr<RunFolder> folder_;  // Null but on the leading rank.
  std::unique_ptr<Learner> learner_;
  std::unique_ptr<Batches> batches_;
  int64_t step_ = 0;
  int64_t total_steps_ = 0;
  int skips_in_a_row_ = 0;
  absl::Duration timed_;  // This process's steps took so long.
  int64_t timed_steps_ = 0;
};

}  // namespace

absl::Status Validate(const RunOptions& options) {
  constexpr int kMany = 1 << 30;
  TD_RETURN_IF_ERROR(CheckRange("--save-every", options.save_every, 1, kMany));
  TD_RETURN_IF_ERROR(CheckRange("--keep-last", options.keep_last, 0, kMany));
  TD_RETURN_IF_ERROR(CheckRange("--log-every", options.log_every, 1, kMany));
  TD_RETURN_IF_ERROR(
      CheckRange("--accumulate", options.placement.accumulate, 1, 4096));
  return CheckRange("--threads", options.threads, 1, 1024);
}

absl::StatusOr<TrainingResult> Train(const Recipe& recipe, TrainingData data,
                                     RunOptions options) {
  TD_RETURN_IF_ERROR(Validate(recipe));
  TD_RETURN_IF_ERROR(Validate(options));
  if (options.placement.precision == Precision::kFp16 &&
      !recipe.model.fits_fp16) {
    return Invalid(
        "--precision fp16: this kind of model overflows in it; use auto");
  }
  Run run(Effective(recipe), std::move(options));
  TD_RETURN_IF_ERROR(run.Start(std::move(data)));
  return run.Train();
}

}  // namespace tokendrop
