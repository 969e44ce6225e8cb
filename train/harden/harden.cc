#include "train/harden/harden.h"

#include <algorithm>
#include <limits>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/time/clock.h"
#include "base/detect_language.h"
#include "base/language.h"
#include "base/os/files.h"
#include "base/sha256.h"
#include "base/unicode.h"
#include "flags/console/progress.h"
#include "model/checkpoint/directions.h"
#include "train/data/repairer.h"
#include "train/harden/folders.h"
#include "train/harden/held_out.h"
#include "train/harden/labels.h"
#include "train/harden/record.h"

namespace tokendrop {
namespace {

// Labelling a line costs about a third of a step on it. With these, each label
// is used about twice, under different noise.
constexpr double kLabellingShare = 0.15;
constexpr int kUsesOfALabel = 2;

// The same for a teacher of about four times the model's size.
constexpr double kTeachersShare = 0.35;

// Each line once, without the blank ones and those of `excluded`, in random
// order.
ParallelText Shuffled(const ParallelText& text,
                      absl::Span<const std::string> excluded, uint64_t seed) {
  std::vector<size_t> order(text.sources.size());
  std::iota(order.begin(), order.end(), 0);
  Random(seed).Shuffle(order);
  absl::flat_hash_set<std::string_view> seen(excluded.begin(), excluded.end());
  ParallelText result;
  for (const size_t i : order) {
    if (IsBlank(text.sources[i]) || !seen.insert(text.sources[i]).second)
      continue;
    result.sources.push_back(text.sources[i]);
    if (!text.targets.empty()) result.targets.push_back(text.targets[i]);
  }
  return result;
}

ParallelText TakeLast(ParallelText& text, size_t count) {
  ParallelText last;
  for (const auto side : {&ParallelText::sources, &ParallelText::targets}) {
    std::vector<std::string>& lines = text.*side;
    const size_t kept = lines.size() - std::min(count, lines.size());
    (last.*side)
        .assign(lines.begin() + static_cast<ptrdiff_t>(kept), lines.end());
    lines.resize(kept);
  }
  return last;
}

absl::Status HoldOut(TrainingData& data, size_t most, uint64_t seed) {
  constexpr size_t kOneIn = 10;
  ParallelText given = Shuffled(data.validation, {}, seed);
  data.training = Shuffled(data.training, given.sources, seed);
  const size_t lines = data.training.sources.size();
  if (lines < kOneIn) {
    return Invalid("hardening needs at least ", kOneIn,
                   " different lines to learn from, and got ", lines,
                   "; some thousands serve better");
  }
  data.validation =
      given.sources.empty()
          ? TakeLast(data.training, std::min(most, lines / kOneIn))
          : TakeLast(given, most);
  return absl::OkStatus();
}

// A model would learn to invent from text that it cannot read.
absl::Status CheckLanguagesOfText(const TrainingData& data) {
  struct Side {
    const char* name;
    const std::vector<std::string>* lines;
    const std::string* language;
  };
  const auto& [training, validation, source, target] = data;
  for (const Side side :
       {Side{"the sentences to train on", &training.sources, &source},
        Side{"the translations to train on", &training.targets, &target},
        Side{"the sentences to validate on", &validation.sources, &source},
        Side{"the translations to validate on", &validation.targets,
             &target}}) {
    const std::string found = OtherLanguageOf(*side.lines, *side.language);
    if (found.empty()) continue;
    return Invalid(side.name, " are in ", EnglishName(found),
                   ", but must be in ", EnglishName(CommonCode(*side.language)),
                   "; check the files, --source-lang and --target-lang");
  }
  return absl::OkStatus();
}

class Hardening {
 public:
  Hardening(Recipe recipe, TrainingData data, HardeningOptions options,
            RunOptions run)
      : recipe_(std::move(recipe)),
        data_(std::move(data)),
        options_(std::move(options)),
        run_(std::move(run)),
        folders_(run_.output, options_.work_folder),
        decoding_{{data_.source_language, data_.target_language},
                  run_.placement.device,
                  run_.threads},
        has_references_(!data_.validation.targets.empty()) {
    run_.output = folders_.work();
  }

  absl::StatusOr<AdapterVerdict> Run() {
    TD_RETURN_IF_ERROR(Prepare());
    if (by_time()) {
      run_.time_left = [this] {
        // The last validation, and both models for the verdict.
        return budget() - Spent() - 3 * absl::Seconds(record_.scoring_seconds);
      };
    }
    run_.score = [this](const Checkpoint& checkpoint) {
      return Watch(checkpoint);
    };
    const absl::Status status = Train(recipe_, data_, run_).status();
    if (status.ok() || absl::IsAborted(status)) TD_RETURN_IF_ERROR(Save());
    TD_RETURN_IF_ERROR(status);
    if (record_.after.size() != kWatchedNoise.size())
      return Invalid(path(), " is damaged");
    TD_ASSIGN_OR_RETURN(AdapterVerdict verdict, JudgeResult());
    record_.verdict = kGateResultNames.Name(verdict.result);
    TD_RETURN_IF_ERROR(verdict.result == GateResult::kFail
                           ? Save()
                           : folders_.Publish(record_));
    absl::StrAppend(&verdict.text, "Measured on ", record_.targets.size(),
                    " held-out lines, ",
                    has_references_ ? "against their references"
                    : is_taught()   ? "against the teacher's translations"
                                    : "which have no references",
                    ", in greedy search.\n");
    return verdict;
  }

 private:
  const Checkpoint& model() const { return recipe_.init->checkpoint; }
  bool is_taught() const { return !options_.teacher_folder.empty(); }
  bool is_self_labelled() const { return !has_references_ && !is_taught(); }
  bool by_time() const { return recipe_.schedule.max_steps == 0; }
  absl::Duration budget() const { return absl::Minutes(options_.minutes); }
  absl::Duration Spent() const {
    return earlier_ + (absl::Now() - options_.start);
  }
  std::string path() const { return folders_.record_path(); }

  absl::StatusOr<std::unique_ptr<Engine>> Open(
      const Checkpoint& checkpoint) const {
    return decoding_.Open(checkpoint, /*fastest=*/true);
  }

  absl::Status Save() {
    record_.seconds = absl::ToDoubleSeconds(Spent());
    return SaveRecord(record_, path());
  }

  // All that comes before training.
  absl::Status Prepare() {
    TD_RETURN_IF_ERROR(About("--teacher", OpenTeacher()));
    record_.job_hash = JobHash();
    TD_ASSIGN_OR_RETURN(const Descriptor lock, folders_.Open(record_.job_hash));
    if (PathExists(path())) {
      TD_ASSIGN_OR_RETURN(record_, LoadRecord(path()));
      earlier_ = absl::Seconds(record_.seconds);
    }
    if (record_.before.empty()) TD_RETURN_IF_ERROR(ScoreBefore());
    if (record_.before.size() != kWatchedNoise.size() ||
        record_.targets.size() != data_.validation.sources.size())
      return Invalid(path(), " is damaged");
    data_.validation.targets = record_.targets;
    if (data_.training.targets.empty()) return LabelSources();
    const Repairer repair(model().info.vocabularies, data_.source_language);
    for (std::string& source : data_.training.sources) source = repair(source);
    return absl::OkStatus();
  }

  absl::Status OpenTeacher() {
    if (!is_taught()) return absl::OkStatus();
    if (!data_.training.targets.empty())
      return Invalid(
          "the text has translations already; leave out one or the other");
    TD_ASSIGN_OR_RETURN(teacher_,
                        decoding_.OpenFolder(options_.teacher_folder));
    TD_ASSIGN_OR_RETURN(const ModelHandle handle,
                        teacher_->Find("", decoding_.direction));
    // Without its precision, so that a run may resume on another device.
    teacher_hash_ = handle.hash().substr(0, handle.hash().find('-'));
    return absl::OkStatus();
  }

  std::string JobHash() const {
    Sha256 hash;
    Direction direction = decoding_.direction;
    // The lines have tags, and the model names their group.
    if (direction.target.empty())
      direction.target = model().info.target_language;
    hash.AddField(HashIn(direction, recipe_.init->hash));
    for (const ParallelText* text : {&data_.training, &data_.validation}) {
      for (const auto* side : {&text->sources, &text->targets}) {
        hash.AddField(absl::StrCat(side->size()));
        for (const std::string& line : *side) hash.AddField(line);
      }
    }
    if (is_taught()) hash.AddField(teacher_hash_);
    return hash.Finish();
  }

  absl::Status ScoreBefore() {
    ParallelText& text = data_.validation;
    TD_ASSIGN_OR_RETURN(const auto engine, Open(model()));
    if (!has_references_) {
      TD_ASSIGN_OR_RETURN(
          text, Translated(text.sources, is_taught() ? *teacher_ : *engine,
                           decoding_.direction));
    }
    const absl::Time start = absl::Now();
    TD_ASSIGN_OR_RETURN(
        record_.before,
        ScoreHeldOut(*engine, decoding_.Greedy(), text, data_.target_language));
    record_.targets = text.targets;
    // A validation also finds the perplexity, and saves.
    constexpr double kMargin = 1.5;
    record_.scoring_seconds =
        kMargin * absl::ToDoubleSeconds(absl::Now() - start);
    NoteScores("before", record_.before);
    return Save();
  }

  // Once training has begun, its text stays what it was.
  absl::Status LabelSources() {
    const int64_t tokens =
        recipe_.schedule.max_steps * recipe_.batch_tokens / kUsesOfALabel;
    const double share = is_taught() ? kTeachersShare : kLabellingShare;
    LabelLimits limits{
        .tokens = by_time() ? std::numeric_limits<int64_t>::max()
                            : std::max<int64_t>(tokens, 1),
        .time = by_time() ? budget() * share : absl::InfiniteDuration(),
        .max_length = recipe_.max_length};
    if (record_.labelled) limits.tokens = 1;
    TD_ASSIGN_OR_RETURN(
        data_.training,
        Label(model(), {decoding_, teacher_.get()}, data_.training.sources,
              limits, JoinPath(run_.output, kLabelsFile),
              [this] { return Save(); }));
    teacher_.reset();
    if (data_.training.sources.empty()) {
      return Invalid(
          "the model gave no sound translation of the sentences that it tried, "
          "or all are over --max-length");
    }
    record_.labelled = true;
    return Save();
  }

  absl::StatusOr<double> Watch(const Checkpoint& checkpoint) {
    TD_ASSIGN_OR_RETURN(const auto engine, Open(checkpoint));
    TD_ASSIGN_OR_RETURN(record_.after,
                        ScoreHeldOut(*engine, decoding_.Greedy(),
                                     data_.validation, data_.target_language));
    NoteScores("now", record_.after);
    TD_RETURN_IF_ERROR(Save());
    return std::reduce(record_.after.begin(), record_.after.end()) /
           kWatchedNoise.size();
  }

  void NoteScores(const char* when, absl::Span<const double> scores) const {
    Note(absl::StrCat(
        !is_self_labelled() ? "held-out BLEU "
                            : "held-out agreement with the plain model ",
        when, ": ", ScoresInALine(scores, /*with_clean=*/!is_self_labelled())));
  }

  // It reads the very files that would be published.
  absl::StatusOr<AdapterVerdict> JudgeResult() const {
    TD_ASSIGN_OR_RETURN(const auto result,
                        recipe_.merge ? LoadInitialModel(folders_.work())
                                      : LoadInitialModel(options_.model_folder,
                                                         folders_.work()));
    TD_ASSIGN_OR_RETURN(const auto hardened, Open(result->checkpoint));
    TD_ASSIGN_OR_RETURN(const auto plain, Open(model()));
    return JudgeAdapter(*plain, *hardened, decoding_.direction,
                        {data_.validation, is_self_labelled()},
                        options_.max_regression);
  }

  Recipe recipe_;
  TrainingData data_;
  HardeningOptions options_;
  RunOptions run_;  // Its output is the work folder.
  HardeningFolders folders_;
  Decoding decoding_;
  bool has_references_;
  std::unique_ptr<Engine> teacher_;  // Until the text is labelled.
  std::string teacher_hash_;
  HardeningRecord record_;
  absl::Duration earlier_;  // Spent by the processes before this one.
};

}  // namespace

Recipe HardeningRecipe() {
  return {
      .noise = {.levels = {{NoiseKind{"informal"}, 0.3},
                           {NoiseKind{"social"}, 1},
                           {NoiseKind{"keyboard"}, 0.1}},
                .repair_share = 0.75},
      .drop = {.target_rate = 0, .share = 0.3},
      .learner = {.loss = {.rtd_weight = 0,
                           .dtp_weight = 0,
                           .translation_weight = 0,
                           .prediction_weight = 1},
                  .dropout = 0},
      .schedule = {.learning_rate = kAdapterLearningRate, .warmup_steps = 10},
      .batch_tokens = 400,
      .max_length = 128,
      .adapter = {.rank = 20, .layers = AdaptedLayers::kEncoder},
      .adapter_strength = 0.7};
}

Recipe TaughtRecipe() {
  Recipe recipe = HardeningRecipe();
  recipe.noise.levels.back().rate = 0.05;
  recipe.drop.share = 0.05;
  recipe.learner.loss.translation_weight = 1;
  recipe.learner.loss.prediction_weight = 0;
  recipe.learner.loss.label_smoothing = 0;
  recipe.schedule.learning_rate = 1e-3;
  recipe.adapter = {.rank = 32, .layers = AdaptedLayers::kAll};
  return recipe;
}

absl::StatusOr<AdapterVerdict> Harden(Recipe recipe, TrainingData data,
                                      const HardeningOptions& options,
                                      RunOptions run) {
  TD_RETURN_IF_ERROR(CheckRange("--minutes", options.minutes, 0.01, 1e6));
  TD_RETURN_IF_ERROR(CheckRange("--held-out", options.held_out, 1, 100'000));
  TD_RETURN_IF_ERROR(
      CheckRange("--max-regression", options.max_regression, 0.0, 100.0));
  TD_RETURN_IF_ERROR(Validate(recipe));
  const CheckpointInfo& info = recipe.init->checkpoint.info;
  const Direction wanted{data.source_language, data.target_language};
  TD_RETURN_IF_ERROR(LanguagesOf(info).Choose(wanted).status());
  TD_RETURN_IF_ERROR(
      PromptToTrain(info, wanted, data.training.sources).status());
  if (!info.prompts.empty()) {
    TD_ASSIGN_OR_RETURN(const Prompt prompt,
                        ChoosePrompt(info.prompts, wanted));
    if (!CommonCode(prompt.direction.source).empty())
      data.source_language = prompt.direction.source;
    if (!prompt.direction.target.empty())
      data.target_language = prompt.direction.target;
  }
  for (const ParallelText* text : {&data.training, &data.validation})
    TD_RETURN_IF_ERROR(
        info.vocabularies.source->CheckLanguageTags(text->sources));
  TD_RETURN_IF_ERROR(CheckLanguagesOfText(data));
  TD_RETURN_IF_ERROR(HoldOut(data, options.held_out, recipe.seed));
  return Hardening(std::move(recipe), std::move(data), options, std::move(run))
      .Run();
}

}  // namespace tokendrop
