#include "train/cli/recipe_flags.h"

#include <memory>
#include <utility>
#include <vector>

#include "flags/config_file.h"
#include "flags/read_flags.h"

namespace tokendrop {
namespace {

// Each returns the flags that it added, bound to `recipe`.
using FlagList = std::vector<CLI::Option*>;

constexpr const char* kNoiseGroup = "Text noise";

FlagList AddModelFlags(CLI::App& app, Recipe& recipe) {
  ModelConfig& model = recipe.model;
  VocabularyOptions& vocabulary = recipe.vocabulary;
  CLI::Option* separate =
      app.add_flag("--separate-vocabs", vocabulary.separate,
                   "Learn a vocabulary for each language, not one for both");
  return {
      app.add_option("--width", model.width, "Size of a token's vector"),
      app.add_option("--feed-forward-width", model.feed_forward_width,
                     "Size of the feed-forward layers"),
      app.add_option("--heads", model.heads, "Attention heads"),
      app.add_option("--encoder-layers", model.encoder_layers,
                     "Layers of the encoder"),
      app.add_option("--decoder-layers", model.decoder_layers,
                     "Layers of the decoder"),
      AddEnumFlag(app, "--norm", model.norm, kNormPlacementNames,
                  "Layer normalisation before or after each sublayer"),
      app.add_option("--vocab-size", vocabulary.size, "Pieces to learn"),
      app.add_flag("--byte-fallback", vocabulary.byte_fallback,
                   "Spell rare and unseen characters as bytes, not as <unk>"),
      separate,
      app.add_option("--target-vocab-size", vocabulary.target_size,
                     "Pieces of the target's, if not --vocab-size")
          ->needs(separate)};
}

FlagList AddDropFlags(CLI::App& app, Recipe& recipe) {
  LossOptions& loss = recipe.learner.loss;
  return {
      AddEnumFlag(app, "--drop-method", recipe.drop.method, kDropMethodNames,
                  "What a dropped token becomes; none is the plain "
                  "Transformer, with no drop and no auxiliary loss"),
      app.add_option("--source-drop", recipe.drop.source_rate,
                     "Share of source tokens dropped"),
      app.add_option("--drop-share", recipe.drop.share,
                     "Share of the sources that have any dropped"),
      AddEnumFlag(app, "--drop-by", loss.drop_by, kDropByNames,
                  "importance prefers the source tokens that the translation "
                  "depends on most, at the same rate"),
      app.add_option("--target-drop", recipe.drop.target_rate,
                     "Share of the decoder's input tokens dropped"),
      app.add_option("--rtd-weight", loss.rtd_weight,
                     "Weight of Replaced Token Detection; 0 turns it off"),
      app.add_option("--dtp-weight", loss.dtp_weight,
                     "Weight of Dropped Token Prediction; 0 turns it off")};
}

FlagList AddSecondPassFlags(CLI::App& app, Recipe& recipe) {
  LossOptions& loss = recipe.learner.loss;
  CLI::Option* adversarial =
      app.add_flag("--adversarial", loss.adversary.on,
                   "Also train on pairs whose words an adversary replaces");
  return {app.add_option("--consistency-weight", loss.consistency_weight,
                         "Also train on the uncorrupted batch, and weigh the "
                         "divergence of the two predictions by this"),
          adversarial,
          app.add_option("--adversarial-source", loss.adversary.source_share,
                         "Share of the source tokens that it replaces")
              ->needs(adversarial),
          app.add_option("--adversarial-target", loss.adversary.target_share,
                         "Share of the decoder's input tokens that it replaces")
              ->needs(adversarial)};
}

FlagList AddVarietyFlags(CLI::App& app, Recipe& recipe) {
  return {app.add_option(
              "--split-pieces", recipe.variety.split_rate,
              "Chance that a piece is split in two, afresh at every step"),
          app.add_option("--reversed-steps", recipe.variety.reversed_steps,
                         "Learn both directions for so many steps first")};
}

FlagList AddShareFlags(CLI::App& app, Recipe& recipe) {
  return {app.add_option("--noise-share", recipe.noise.share,
                         "Share of the lines that each kind is applied to"),
          app.add_option("--repair-share", recipe.noise.repair_share,
                         "Share of the noisy lines that are then repaired, as "
                         "Translate would")};
}

// What is read from text and files, once the flags are parsed.
struct NoiseFlags {
  std::vector<std::string> kinds;
  ListFlags lists;

  void AddTo(CLI::App& app, const TextNoiseOptions& usual) {
    app.add_option("--noise", kinds,
                   "Text noise for the sources, fresh at every step; the kinds "
                   "are eval's")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("KIND[=RATE],...")
        ->default_str(NoiseName(usual.levels))
        ->group(kNoiseGroup);
    lists.AddTo(app, kNoiseGroup);
  }

  absl::Status ReadInto(TextNoiseOptions& noise, const CLI::App& app) const {
    if (!kinds.empty()) {
      TD_ASSIGN_OR_RETURN(noise.levels, ParseNoise(kinds));
    }
    const CLI::Option* flag = app.get_option("--encoding");
    const auto encoding = flag->count() > 0 ? flag->as<std::string>() : "";
    TD_ASSIGN_OR_RETURN(WordLists words, lists.Read(encoding));
    noise.lists = std::make_shared<WordLists>(std::move(words));
    return absl::OkStatus();
  }
};

FlagList AddAdapterFlags(CLI::App& app, Recipe& recipe) {
  return {app.add_option("--lora-rank", recipe.adapter.rank,
                         "Freeze the model, and train an adapter of this rank"),
          AddEnumFlag(app, "--lora-layers", recipe.adapter.layers,
                      kAdaptedLayersNames, "The layers that it adapts"),
          app.add_option("--lora-strength", recipe.adapter_strength,
                         "Multiplies it in the result, not in training"),
          app.add_flag("--merge", recipe.merge,
                       "Write a checkpoint with the adapter in it")};
}

FlagList AddSupervisionFlags(CLI::App& app, Recipe& recipe) {
  Schedule& schedule = recipe.schedule;
  return {
      app.add_option("--epochs", schedule.epochs, "Passes over the data"),
      app.add_option("--max-steps", schedule.max_steps,
                     "Steps to train for, in place of --epochs"),
      app.add_option(
          "--patience", schedule.patience,
          "Stop after this many validations with no new best; 0 never does"),
      AddEnumFlag(app, "--best-by", recipe.best_by, kMeasureNames,
                  "The measure of validation for best/ and --patience")};
}

FlagList AddOptimiserFlags(CLI::App& app, Recipe& recipe) {
  Schedule& schedule = recipe.schedule;
  return {
      app.add_option("--batch-tokens", recipe.batch_tokens,
                     "Target tokens in a step, over all ranks"),
      app.add_option("--learning-rate", schedule.learning_rate,
                     "Adam's rate at the end of the warm-up"),
      app.add_option("--warmup-steps", schedule.warmup_steps,
                     "Steps over which the rate rises from 0"),
      AddEnumFlag(app, "--decay", schedule.decay, kDecayNames,
                  "How the rate falls after the warm-up"),
      app.add_option("--label-smoothing", recipe.learner.loss.label_smoothing,
                     "Probability spread over the vocabulary"),
      app.add_option("--dropout", recipe.learner.dropout,
                     "Dropout on embeddings and sublayer outputs"),
      app.add_option("--clip-norm", recipe.learner.clip_norm,
                     "Largest gradient norm; 0 does not clip"),
      app.add_option("--ema", recipe.learner.average_decay,
                     "Validate and save a moving average of the weights, "
                     "with this decay, such as 0.999; 0 does not"),
      app.add_option("--max-length", recipe.max_length,
                     "Skip pairs with more pieces on a side"),
      app.add_option("--seed", recipe.seed, "Decides all randomness")};
}

void AddGroup(CLI::App& app, Recipe& recipe, const char* group,
              FlagList (*make)(CLI::App&, Recipe&), FlagList& flags) {
  for (CLI::Option* flag : make(app, recipe))
    flags.push_back(flag->group(group));
}

std::function<absl::Status()> AddSharedFlags(CLI::App& app, Recipe& recipe,
                                             FlagList& flags) {
  auto noise = std::make_shared<NoiseFlags>();
  noise->AddTo(app, recipe.noise);
  AddGroup(app, recipe, kNoiseGroup, AddShareFlags, flags);
  AddGroup(app, recipe, "Token Drop", AddDropFlags, flags);
  AddGroup(app, recipe, "Adapter", AddAdapterFlags, flags);
  AddGroup(app, recipe, "Optimiser", AddOptimiserFlags, flags);
  return [noise, &app, &recipe] { return noise->ReadInto(recipe.noise, app); };
}

// A length on the command line replaces one in a --config file.
absl::Status ChooseLength(const CLI::App& app, Schedule& schedule) {
  if (app.count("--epochs") == 0 || app.count("--max-steps") == 0)
    return absl::OkStatus();
  const bool by_epochs = IsTyped(app, "--epochs");
  if (by_epochs == IsTyped(app, "--max-steps"))
    return Invalid("--epochs excludes --max-steps (see --help)");
  if (by_epochs) schedule.max_steps = 0;
  return absl::OkStatus();
}

}  // namespace

std::function<absl::Status()> AddSharedRecipeFlags(CLI::App& app,
                                                   Recipe& recipe) {
  FlagList flags;
  return AddSharedFlags(app, recipe, flags);
}

std::function<absl::StatusOr<Recipe>()> AddRecipeFlags(CLI::App& app) {
  auto preset = std::make_shared<Preset>(Preset::kTiny);
  auto recipe = std::make_shared<Recipe>();
  FlagList flags;
  auto init = std::make_shared<std::string>();
  CLI::Option* init_flag =
      app.add_option(
             "--init", *init,
             "Fine-tune this checkpoint or published model, keeping its "
             "architecture and vocabulary; the defaults become 3 "
             "epochs, 50 warm-up steps, a smaller rate and --target-drop 0")
          ->type_name("DIR")
          ->group("Model");
  auto adapter = std::make_shared<std::string>();
  RefuseEmpty(app.add_option("--adapter", *adapter,
                             "A PEFT LoRA folder to merge into --init first"))
      ->type_name("DIR")
      ->group("Model")
      ->needs(init_flag);
  AddEnumFlag(
      app, "--preset", *preset, kPresetNames,
      "Sets the defaults of model and optimiser; those shown are tiny's")
      ->group("Model")
      ->excludes(init_flag);
  AddGroup(app, *recipe, "Model", AddModelFlags, flags);
  for (CLI::Option* flag : flags) flag->excludes(init_flag);
  const auto read_noise = AddSharedFlags(app, *recipe, flags);
  AddGroup(app, *recipe, "Variety", AddVarietyFlags, flags);
  AddGroup(app, *recipe, "A second pass", AddSecondPassFlags, flags);
  AddGroup(app, *recipe, "Optimiser", AddSupervisionFlags, flags);
  for (const char* flag : {"--lora-layers", "--lora-strength", "--merge"})
    app.get_option(flag)->needs("--lora-rank");
  return [&app, read_noise, preset, init, adapter, init_flag, recipe,
          flags]() -> absl::StatusOr<Recipe> {
    *recipe = RecipeFor(*preset);
    if (init_flag->count() > 0) {
      TD_ASSIGN_OR_RETURN(*recipe, FineTuningRecipe(*init, *adapter));
    }
    for (CLI::Option* flag : flags) {
      if (flag->count() > 0) flag->run_callback();
    }
    if (recipe->adapter.rank > 0 && app.count("--learning-rate") == 0)
      recipe->schedule.learning_rate = kAdapterLearningRate;
    TD_RETURN_IF_ERROR(read_noise());
    TD_RETURN_IF_ERROR(ChooseLength(app, recipe->schedule));
    return *recipe;
  };
}

}  // namespace tokendrop
