#include "train/cli/data_flags.h"

#include <utility>

#include "core/os/progress.h"

namespace tokendrop {
namespace {

// `prefix` is "--" or "--valid-".
void AddPairFlags(CLI::App& app, const std::string& prefix,
                  const std::string& purpose, ParallelFiles& files) {
  CLI::Option* source =
      AddFileFlag(app, prefix + "source", files.source,
                  "Sentences to " + purpose + " on, one a line");
  CLI::Option* target =
      AddFileFlag(app, prefix + "target", files.targets, "Their translations")
          ->expected(1);
  source->needs(target->needs(source));
  AddFileFlag(app, prefix + "data", files.data, kDataFlagHelp)
      ->excludes(source);
}

absl::StatusOr<ParallelSides> ReadPairs(std::string_view prefix,
                                        const ParallelFiles& files,
                                        const ReadOptions& options) {
  if (files.source.empty() && files.data.empty()) {
    return Invalid("give ", prefix, "source and ", prefix, "target, or ",
                   prefix, "data");
  }
  TD_ASSIGN_OR_RETURN(ParallelSides text, ReadAndReport(files, options));
  if (text.sides.size() == 1) {
    return Invalid(files.data, " has no translations; see --target-column");
  }
  if (text.sides.size() > 2)
    Note("note: using only the first of the references");
  return text;
}

}  // namespace

void AddDataFlags(CLI::App& app, DataFlags& flags) {
  AddPairFlags(app, "--", "train", flags.training);
  AddPairFlags(app, "--valid-", "validate", flags.validation);
  AddReadFlags(app, flags.read);
}

absl::StatusOr<TrainingData> ReadData(DataFlags flags, const Recipe& recipe) {
  const CheckpointInfo init =
      recipe.init ? recipe.init->checkpoint.info : CheckpointInfo();
  flags.read.columns.Hint(init.source_language, init.target_language);
  TD_ASSIGN_OR_RETURN(ParallelSides training,
                      ReadPairs("--", flags.training, flags.read));
  // The languages that the training file named hold for validation too.
  ReadOptions options = flags.read;
  if (!training.source_language.empty() || !training.target_language.empty()) {
    options.columns.source_language = training.source_language;
    options.columns.target_language = training.target_language;
  }
  TD_ASSIGN_OR_RETURN(ParallelSides validation,
                      ReadPairs("--valid-", flags.validation, options));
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
