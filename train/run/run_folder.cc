#include "train/run/run_folder.h"

#include <cmath>
#include <limits>

#include "absl/strings/str_format.h"
#include "base/json_fields.h"
#include "base/language.h"
#include "eval/metrics/bleu.h"
#include "flags/console/progress.h"
#include "model/checkpoint/model_hash.h"
#include "model/transformer/weight_reader.h"
#include "train/run/decoding.h"
#include "train/run/run_files.h"

namespace tokendrop {
namespace {

// For an adapter that is trained on `base`, in its direction.
AdapterOrigin OriginIn(const Checkpoint& base) {
  const CheckpointInfo& info = base.info;
  const Direction told =
      info.prompts.empty() ? Direction() : info.prompts[0].direction;
  const auto first_language = [](const std::string& a, const std::string& b) {
    if (!CommonCode(a).empty()) return a;
    return CommonCode(b).empty() ? "" : b;
  };
  return {.direction = {first_language(told.source, info.source_language),
                        first_language(told.target, info.target_language)},
          .weights_hash = *HashOfWeights(info.config, ReaderOf(base.weights))};
}

// Brings `state` up to date with what of `data` may change within a run.
absl::Status UpdateState(const TrainingData& data, const std::string& folder,
                         TrainingState& state) {
  if (!data.source_language.empty())
    state.source_language = data.source_language;
  if (!data.target_language.empty())
    state.target_language = data.target_language;
  const std::string hash = HashOf(data.validation);
  if (hash == state.validation_hash) return absl::OkStatus();
  const std::string best = JoinPath(folder, kBestFolder);
  if (!state.validations.empty() && PathExists(best)) {
    return absl::FailedPreconditionError(absl::StrCat(
        "the validation text is not the one that chose ", best,
        "; give that text, or move the folder away to choose anew"));
  }
  state.validation_hash = hash;
  state.validations.clear();
  return absl::OkStatus();
}

// Per target piece, end tokens included. Always finite.
absl::StatusOr<double> Perplexity(Learner& learner, const Corpus& corpus,
                                  int batch_tokens, TokenId start_token,
                                  const PromptIds& prompt) {
  double sum = 0;
  for (const std::vector<int>& pairs : Deal(corpus, batch_tokens, Random(0))) {
    TrainingBatch batch;
    for (const int pair : pairs)
      batch.Add(corpus.source(pair), corpus.target(pair), start_token);
    batch.Prepend(prompt);
    TD_ASSIGN_OR_RETURN(const double mean, learner.CrossEntropy(batch));
    sum += mean * static_cast<double>(batch.labels.size());
  }
  // JSON has no infinity and no NaN.
  return std::fmin(std::exp(sum / static_cast<double>(corpus.target_tokens())),
                   std::numeric_limits<float>::max());
}

// Of greedy search, against the raw references.
absl::StatusOr<double> GreedyBleu(const Checkpoint& checkpoint,
                                  const ParallelText& text, Device device,
                                  int threads) {
  const BleuOptions options{.tokenizer = ChooseTokenizer(
                                checkpoint.info.target_language, text.targets)};
  TD_ASSIGN_OR_RETURN(
      auto model,
      PrepareModel({checkpoint.info, ReaderOf(checkpoint.weights)}, device));
  // Its sources get a tag only if they did in training.
  auto as_trained = std::make_shared<Model>(*model);
  as_trained->SetPrompts(checkpoint.info.prompts);
  const Decoding decoding{.device = device, .threads = threads};
  TD_ASSIGN_OR_RETURN(
      const std::vector<Translation> translations,
      decoding.EngineOf(std::move(as_trained))
          ->Translate(text.sources, decoding.Greedy(TextOptions::Raw())));
  BleuCounts counts;
  for (size_t i = 0; i < translations.size(); ++i) {
    counts +=
        BleuReferences({text.targets[i]}, options).Count(translations[i].text);
  }
  return Bleu(counts, options);
}

}  // namespace

absl::StatusOr<std::pair<RunFolder, RunStart>> RunFolder::Open(
    const Recipe& recipe, TrainingData data, const RunOptions& options) {
  TD_RETURN_IF_ERROR(MakeFolder(options.output));
  TD_ASSIGN_OR_RETURN(Descriptor lock, LockFolder(options.output));
  TD_ASSIGN_OR_RETURN(RunStart start,
                      StartRun(recipe, std::exchange(data.training, {}),
                               {data.source_language, data.target_language},
                               options.output, options.threads));
  TD_ASSIGN_OR_RETURN(
      Corpus validation,
      EncodeValidation(recipe, data.validation, start.state.vocabularies));
  TD_RETURN_IF_ERROR(UpdateState(data, options.output, start.state));
  if (const MetricTokenizer tokenizer =
          ChooseTokenizer(start.state.target_language, data.validation.targets);
      tokenizer != MetricTokenizer::k13a) {
    Note("note: validation BLEU is by " + Signature({.tokenizer = tokenizer}));
  }
  // Only a command that is accepted may cut the log short.
  TD_ASSIGN_OR_RETURN(TrainingLog log,
                      TrainingLog::Open(options.output, start.state.step));
  RunFolder folder(std::move(lock), std::move(log), std::move(validation));
  folder.recipe_ = &recipe;
  folder.options_ = &options;
  folder.validation_text_ = std::move(data.validation);
  folder.pairs_ = start.corpus.size();
  LearnerState learner = std::exchange(start.state.learner, {});
  folder.state_ = start.state;
  start.state.learner = std::move(learner);
  if (folder.Validated())
    TD_RETURN_IF_ERROR(
        folder.KeepCopies(folder.ToSnapshot(start.state.learner)));
  if (start.state.step > 0)
    Note(absl::StrCat("resuming after step ", start.state.step));
  return std::pair(std::move(folder), std::move(start));
}

// The state comes after the log, which a resumed run cuts short, and before the
// checkpoints, so that none holds a step which a kill undoes.
absl::Status RunFolder::Save(Learner& learner, TrainingLog::Entry entry,
                             bool validate) {
  const bool logged = state_.step == entry.step;
  state_.step = entry.step;
  TD_ASSIGN_OR_RETURN(state_.learner, learner.State());
  const Snapshot snapshot = ToSnapshot(state_.learner);
  if (validate && !Validated()) {
    TD_ASSIGN_OR_RETURN(entry.validation, Score(learner, snapshot.checkpoint));
    state_.validations.push_back(*entry.validation);
    Note(absl::StrFormat(
        "step %d, epoch %.1f: validation perplexity %.2f, BLEU %.2f",
        entry.step, entry.epoch, entry.validation->perplexity,
        entry.validation->bleu));
  }
  if (!logged) TD_RETURN_IF_ERROR(log_.Write(entry));
  TD_RETURN_IF_ERROR(SaveTrainingState(
      state_, JoinPath(options_->output, kTrainingStateFile)));
  state_.learner = {};
  if (Validated()) TD_RETURN_IF_ERROR(KeepCopies(snapshot));
  return snapshot.Save(options_->output);
}

bool RunFolder::OutOfPatience() const {
  const int patience = recipe_->schedule.patience;
  return patience > 0 &&
         SinceBest(state_.validations, recipe_->best_by) >= patience;
}

TrainingResult RunFolder::Result() const {
  const auto last = state_.validations.rbegin();
  return {.last = *last,
          .best = last[SinceBest(state_.validations, recipe_->best_by)]};
}

bool RunFolder::Validated() const {
  return !state_.validations.empty() &&
         state_.validations.back().step == state_.step;
}

Snapshot RunFolder::ToSnapshot(const LearnerState& learner) const {
  Json settings = FixedSettings(*recipe_);
  settings.update(Settings(recipe_->schedule));
  const bool adapts = recipe_->adapter.rank > 0;
  Checkpoint checkpoint{
      .info = {.config = state_.config,
               .source_language = state_.source_language,
               .target_language = state_.target_language,
               .training = DumpJson({{"steps", state_.step},
                                     {"updates", learner.updates},
                                     {"pairs", pairs_},
                                     {"data_sha256", state_.data_hash},
                                     {"settings", settings}}),
               .vocabularies = state_.vocabularies,
               .prompts = state_.prompts},
      .weights = adapts ? recipe_->init->checkpoint.weights : learner.result()};
  std::erase_if(checkpoint.weights, [](const auto& named) {
    return IsOnlyForTraining(named.first);
  });
  FolderFiles files;
  if (adapts) {
    const Adapter adapter{
        .base = recipe_->init->name,
        .origin = OriginIn(checkpoint),
        .factors = ScaledFactors(checkpoint.weights, learner.result(),
                                 recipe_->adapter_strength)};
    Merge(adapter, checkpoint.weights);
    if (!recipe_->merge) files = AdapterFiles(adapter, state_.config);
  }
  return {state_.step, std::move(checkpoint), std::move(files)};
}

absl::StatusOr<Validation> RunFolder::Score(
    Learner& learner, const Checkpoint& checkpoint) const {
  Validation result{.step = state_.step};
  TD_ASSIGN_OR_RETURN(
      result.perplexity,
      Perplexity(learner, validation_, recipe_->batch_tokens,
                 state_.config.start_token, state_.EncodedPrompt()));
  TD_ASSIGN_OR_RETURN(result.bleu,
                      options_->score ? options_->score(checkpoint)
                                      : GreedyBleu(checkpoint, validation_text_,
                                                   options_->placement.device,
                                                   options_->threads));
  if (result.perplexity > 100.0 * state_.config.target_vocabulary_size)
    Warn("the model is far worse than chance; lower --learning-rate");
  return result;
}

absl::Status RunFolder::KeepCopies(const Snapshot& snapshot) const {
  if (SinceBest(state_.validations, recipe_->best_by) == 0)
    TD_RETURN_IF_ERROR(snapshot.KeepAsBest(options_->output));
  if (options_->keep_last == 0) return absl::OkStatus();
  return snapshot.KeepAsRecent(options_->output, options_->keep_last);
}

}  // namespace tokendrop
