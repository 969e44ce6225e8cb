#include "train/cli/data_flags.h"

#include <utility>

#include "flags/console/progress.h"
#include "model/checkpoint/directions.h"

namespace tokendrop {
namespace {

// `prefix` is "--" or "--valid-".
void AddPairFlags(CLI::App& app, const std::string& prefix,
                  const std::string& purpose, bool needs_targets,
                  ParallelFiles& files) {
  CLI::Option* source =
      AddFileFlag(app, prefix + "source", files.source,
                  "Sentences to " + purpose + " on, one a line");
  CLI::Option* target =
      AddFileFlag(app, prefix + "target", files.targets,
                  needs_targets ? "Their translations"
                                : "Their translations, if there are any")
          ->expected(1);
  target->needs(source);
  if (needs_targets) source->needs(target);
  AddFileFlag(app, prefix + "data", files.data, kDataFlagHelp)
      ->excludes(source);
}

absl::StatusOr<ParallelSides> ReadPairs(std::string_view prefix,
                                        const ParallelFiles& files,
                                        const ReadOptions& options,
                                        bool needs_targets) {
  if (files.source.empty() && files.data.empty()) {
    if (!needs_targets)
      return Invalid("give ", prefix, "source or ", prefix, "data");
    return Invalid("give ", prefix, "source and ", prefix, "target, or ",
                   prefix, "data");
  }
  TD_ASSIGN_OR_RETURN(ParallelSides text, ReadAndReport(files, options));
  if (text.sides.size() == 1 && needs_targets) {
    return Invalid(files.data, " has no translations; see --target-column");
  }
  if (text.sides.size() > 2)
    Note("note: using only the first of the references");
  text.sides.resize(2);
  return text;
}

}  // namespace

void AddDataFlags(CLI::App& app, DataFlags& flags) {
  AddPairFlags(app, "--", "train", flags.needs_targets, flags.training);
  AddPairFlags(app, "--valid-", "validate", flags.needs_targets,
               flags.validation);
  AddReadFlags(app, flags.read);
}

absl::StatusOr<TrainingData> ReadData(DataFlags flags, const Recipe& recipe) {
  const CheckpointInfo init =
      recipe.init ? WithEveryPrompt(recipe.init->checkpoint.info)
                  : CheckpointInfo();
  flags.read.columns.Hint(init.source_language, init.target_language);
  TD_ASSIGN_OR_RETURN(
      ParallelSides training,
      ReadPairs("--", flags.training, flags.read, flags.needs_targets));
  // The languages that the training file named hold for validation too.
  ReadOptions options = flags.read;
  if (!training.source_language.empty() || !training.target_language.empty()) {
    options.columns.source_language = training.source_language;
    options.columns.target_language = training.target_language;
  }
  ParallelSides validation{.sides = std::vector<Side>(2)};
  if (flags.needs_targets || !flags.validation.source.empty() ||
      !flags.validation.data.empty()) {
    TD_ASSIGN_OR_RETURN(validation, ReadPairs("--valid-", flags.validation,
                                              options, flags.needs_targets));
  }
  const auto pairs = [](std::vector<Side>& sides) {
    return ParallelText{.sources = std::move(sides[0].lines),
                        .targets = std::move(sides[1].lines)};
  };
  if (training.source_language.empty())
    training.source_language = init.source_language;
  if (training.target_language.empty())
    training.target_language = init.target_language;
  return TrainingData{.training = pairs(training.sides),
                      .validation = pairs(validation.sides),
                      .source_language = training.source_language,
                      .target_language = training.target_language};
}

}  // namespace tokendrop
