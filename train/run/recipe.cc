#include "train/run/recipe.h"

#include <algorithm>
#include <cmath>

#include "base/json_fields.h"
#include "base/os/labelled_path.h"
#include "flags/console/progress.h"
#include "flags/hub/locate.h"
#include "model/checkpoint/model_hash.h"
#include "model/open.h"

namespace tokendrop {
namespace {

absl::Status ValidateAdapter(const Recipe& recipe) {
  const LossOptions& loss = recipe.learner.loss;
  TD_RETURN_IF_ERROR(CheckRange("--lora-rank", recipe.adapter.rank,
                                loss.has_teacher() ? 1 : 0, 1024));
  TD_RETURN_IF_ERROR(
      CheckRange("--prediction-weight", loss.prediction_weight, 0.0, 1e3));
  TD_RETURN_IF_ERROR(
      CheckRange("--translation-weight", loss.translation_weight, 0.0, 1e3));
  if (loss.translation_weight == 0 && !loss.has_teacher())
    return Invalid(
        "--prediction-weight and --translation-weight are both 0, so nothing "
        "would be learnt");
  TD_RETURN_IF_ERROR(
      CheckRange("--lora-strength", recipe.adapter_strength, 0.01, 2.0));
  if (recipe.adapter.rank == 0) return absl::OkStatus();
  if (!recipe.init) return Invalid("--lora-rank needs --init");
  if (loss.adversary.on) {
    return Invalid(
        "--adversarial trains language models on the embeddings, which "
        "--lora-rank freezes");
  }
  if (recipe.init->name.empty() && !recipe.merge) {
    return Invalid(
        "a new adapter would not hold what --adapter adds to the model; give "
        "--merge");
  }
  return absl::OkStatus();
}

absl::Status ValidateVariety(const Recipe& recipe) {
  const VarietyOptions& variety = recipe.variety;
  TD_RETURN_IF_ERROR(
      CheckRange("--split-pieces", variety.split_rate, 0.0, 1.0));
  TD_RETURN_IF_ERROR(
      CheckRange("--reversed-steps", variety.reversed_steps, 0, 1'000'000'000));
  if (variety.reversed_steps > 0 &&
      (recipe.init || recipe.vocabulary.separate)) {
    return Invalid(
        "--reversed-steps is for a new model with a joint vocabulary, so not "
        "with --init or --separate-vocabs");
  }
  return absl::OkStatus();
}

}  // namespace

double Schedule::RateAt(int64_t step, int64_t total_steps) const {
  const auto now = static_cast<double>(step);
  if (step <= warmup_steps) return learning_rate * now / warmup_steps;
  if (decay == Decay::kInverseSqrt) {
    return learning_rate * std::sqrt(std::max(warmup_steps, 1) / now);
  }
  return learning_rate * static_cast<double>(total_steps - step + 1) /
         static_cast<double>(total_steps - warmup_steps);
}

Recipe RecipeFor(Preset preset) {
  switch (preset) {
    case Preset::kTiny:
      break;
    case Preset::kSmall:
      return {.model = {.width = 256,
                        .feed_forward_width = 1024,
                        .encoder_layers = 6,
                        .decoder_layers = 3},
              .vocabulary = {.size = 8000},
              .learner = {.dropout = 0.2},
              .schedule = {.epochs = 20,
                           .learning_rate = 1.5e-3,
                           .warmup_steps = 1000},
              .batch_tokens = 4000};
    case Preset::kBase:
      return {.model = {.width = 512,
                        .feed_forward_width = 2048,
                        .heads = 8,
                        .encoder_layers = 6,
                        .decoder_layers = 6,
                        .norm = NormPlacement::kPost},
              .vocabulary = {.size = 32000},
              .learner = {.dropout = 0.3},
              .schedule = {.epochs = 100,
                           .learning_rate = 3e-4,
                           .warmup_steps = 4000,
                           .decay = Decay::kInverseSqrt},
              .batch_tokens = 15000};
  }
  return {};
}

absl::StatusOr<std::shared_ptr<const InitialModel>> LoadInitialModel(
    const std::string& model, const std::string& adapter_name) {
  TD_ASSIGN_OR_RETURN(const std::string folder, LocateModel(model));
  const std::string adapter = LocateAdapter(adapter_name);
  auto init = std::make_shared<InitialModel>();
  TD_ASSIGN_OR_RETURN(init->checkpoint, LoadCheckpoint(folder, adapter));
  for (const std::string& warning : init->checkpoint.info.warnings)
    Warn(warning);
  if (adapter.empty()) {
    init->hash = HashOf(init->checkpoint);
    init->name = BaseName(model);
    return init;
  }
  // Stored runs know their model by its hash with all of its directions.
  TD_ASSIGN_OR_RETURN(const LazyCheckpoint whole,
                      OpenCheckpoint(folder, adapter));
  TD_ASSIGN_OR_RETURN(init->hash, HashOf(whole));
  return init;
}

absl::StatusOr<Recipe> FineTuningRecipe(const std::string& folder,
                                        const std::string& adapter) {
  TD_ASSIGN_OR_RETURN(auto init, LoadInitialModel(folder, adapter));
  const ModelConfig& config = init->checkpoint.info.config;
  // Wider models want smaller steps: this is 1e-4 for a base-size one.
  const double learning_rate =
      std::min(2e-3, 1e-4 * std::pow(512.0 / config.width, 2));
  return Recipe{
      .model = config,
      // A short run only loses by dropping the decoder's inputs.
      .drop = {.target_rate = 0},
      .schedule = {.epochs = 3,
                   .learning_rate = learning_rate,
                   .warmup_steps = 50},
      .max_length = std::min(Recipe().max_length, config.max_positions),
      .init = std::move(init)};
}

absl::Status Validate(const Recipe& recipe) {
  if (recipe.init && recipe.drop.method == DropMethod::kDropTag) {
    const auto& [source, target] = recipe.init->checkpoint.info.vocabularies;
    if (std::min(source->special().dropped, target->special().dropped) < 0) {
      return Invalid(
          "--drop-method drop-tag needs ", kDroppedPiece,
          ", which the vocabulary of --init lacks; use unk-tag or zero-out");
    }
  }
  const LossOptions& loss = recipe.learner.loss;
  const Schedule& schedule = recipe.schedule;
  constexpr int kMany = 1'000'000'000;
  for (const absl::Status& status : {
           Validate(recipe.model),
           Validate(recipe.noise),
           ValidateAdapter(recipe),
           ValidateVariety(recipe),
           CheckRange("--drop-share", recipe.drop.share, 0.0, 1.0),
           CheckRange("--vocab-size", recipe.vocabulary.size, 8, 250'000),
           CheckRange("--target-vocab-size", recipe.vocabulary.target_size, 0,
                      250'000),
           CheckRange("--source-drop", recipe.drop.source_rate, 0.0, 1.0),
           CheckRange("--target-drop", recipe.drop.target_rate, 0.0, 1.0),
           CheckRange("--rtd-weight", loss.rtd_weight, 0.0, 1e3),
           CheckRange("--dtp-weight", loss.dtp_weight, 0.0, 1e3),
           CheckRange("--consistency-weight", loss.consistency_weight, 0.0,
                      1e3),
           CheckRange("--adversarial-source", loss.adversary.source_share, 0.0,
                      1.0),
           CheckRange("--adversarial-target", loss.adversary.target_share, 0.0,
                      1.0),
           CheckRange("--ema", recipe.learner.average_decay, 0.0, 0.99999),
           CheckRange("--label-smoothing", loss.label_smoothing, 0.0, 0.99),
           CheckRange("--dropout", recipe.learner.dropout, 0.0, 0.99),
           CheckRange("--clip-norm", recipe.learner.clip_norm, 0.0, 1e9),
           CheckRange("--epochs", schedule.epochs, 1, kMany),
           CheckRange<int64_t>("--max-steps", schedule.max_steps, 0, kMany),
           CheckRange("--learning-rate", schedule.learning_rate, 1e-15, 1e15),
           CheckRange("--warmup-steps", schedule.warmup_steps, 0, kMany),
           CheckRange("--patience", schedule.patience, 0, kMany),
           CheckRange("--batch-tokens", recipe.batch_tokens, 1, kMany),
           CheckRange("--max-length", recipe.max_length, 2,
                      recipe.model.max_positions),
       }) {
    TD_RETURN_IF_ERROR(status);
  }
  return absl::OkStatus();
}

Recipe Effective(Recipe recipe) {
  if (recipe.drop.method == DropMethod::kNone) {
    recipe.drop.source_rate = recipe.drop.target_rate = 0;
    recipe.learner.loss.rtd_weight = recipe.learner.loss.dtp_weight = 0;
    recipe.learner.loss.drop_by = DropBy::kUniform;
  }
  return recipe;
}

Json FixedSettings(const Recipe& recipe) {
  const ModelConfig& model = recipe.model;
  const LossOptions& loss = recipe.learner.loss;
  Json json = {{"init", recipe.init ? recipe.init->hash : ""},
               {"width", model.width},
               {"feed-forward-width", model.feed_forward_width},
               {"heads", model.heads},
               {"encoder-layers", model.encoder_layers},
               {"decoder-layers", model.decoder_layers},
               {"norm", kNormPlacementNames.Name(model.norm)},
               {"vocab-size", recipe.vocabulary.size},
               {"separate-vocabs", recipe.vocabulary.separate},
               {"target-vocab-size", recipe.vocabulary.target_size},
               {"drop-method", kDropMethodNames.Name(recipe.drop.method)},
               {"source-drop", recipe.drop.source_rate},
               {"target-drop", recipe.drop.target_rate},
               {"rtd-weight", loss.rtd_weight},
               {"dtp-weight", loss.dtp_weight},
               {"label-smoothing", loss.label_smoothing},
               {"dropout", recipe.learner.dropout},
               {"clip-norm", recipe.learner.clip_norm},
               {"batch-tokens", recipe.batch_tokens},
               {"max-length", recipe.max_length},
               {"seed", recipe.seed},
               {"best-by", kMeasureNames.Name(recipe.best_by)}};
  if (recipe.init) {
    for (const char* unused :
         {"vocab-size", "separate-vocabs", "target-vocab-size"})
      json.erase(unused);
  }
  const Json usual = OptionalSettings(Recipe());
  const Json optional = OptionalSettings(recipe);
  for (const auto& [flag, value] : optional.items()) {
    if (value != usual[flag]) json[flag] = value;
  }
  return json;
}

Json OptionalSettings(const Recipe& recipe) {
  const TextNoiseOptions& noise = recipe.noise;
  const LossOptions& loss = recipe.learner.loss;
  return {
      {"noise", NoiseName(noise.levels)},
      {"noise-share", noise.share},
      {"repair-share", noise.repair_share},
      {"misspellings", WordLists{noise.lists->misspellings, WordList()}.Hash()},
      {"informal", WordLists{WordList(), noise.lists->informal}.Hash()},
      {"drop-share", recipe.drop.share},
      {"lora-rank", recipe.adapter.rank},
      {"lora-layers", kAdaptedLayersNames.Name(recipe.adapter.layers)},
      {"lora-strength", recipe.adapter_strength},
      {"merge", recipe.merge},
      {"prediction-weight", loss.prediction_weight},
      {"translation-weight", loss.translation_weight},
      {"consistency-weight", loss.consistency_weight},
      {"drop-by", kDropByNames.Name(loss.drop_by)},
      {"adversarial", loss.adversary.on},
      {"adversarial-source", loss.adversary.source_share},
      {"adversarial-target", loss.adversary.target_share},
      {"ema", recipe.learner.average_decay},
      {"byte-fallback", recipe.vocabulary.byte_fallback},
      {"split-pieces", recipe.variety.split_rate},
      {"reversed-steps", recipe.variety.reversed_steps}};
}

Json Settings(const Schedule& schedule) {
  const bool by_steps = schedule.max_steps > 0;
  return {{by_steps ? "max-steps" : "epochs",
           by_steps ? schedule.max_steps : schedule.epochs},
          {"learning-rate", schedule.learning_rate},
          {"warmup-steps", schedule.warmup_steps},
          {"decay", kDecayNames.Name(schedule.decay)},
          {"patience", schedule.patience}};
}

}  // namespace tokendrop
