#include "train/run_start.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "core/files.h"
#include "core/json_fields.h"
#include "core/progress.h"
#include "core/sha256.h"
#include "model/checkpoint.h"

namespace tokendrop {
namespace {

std::string HashOf(const ParallelText& text) {
  Sha256 hash;
  for (size_t i = 0; i < text.sources.size(); ++i) {
    hash.AddField(NormalizeText(text.sources[i]));
    hash.AddField(NormalizeText(text.targets[i]));
  }
  return hash.Finish();
}

absl::Status CheckSameRun(const TrainingState& saved, const Recipe& recipe,
                          const ParallelText& text, const std::string& folder) {
  std::vector<std::string> differences;
  if (saved.data_hash != HashOf(text)) {
    differences.emplace_back("the training data differ");
  }
  TD_ASSIGN_OR_RETURN(const Json before, ParseJson(saved.settings));
  const Json now = FixedSettings(recipe);
  for (const auto& [flag, value] : now.items()) {
    if (!before.contains(flag) || before[flag] == value) continue;
    if (flag == "init") {
      differences.emplace_back("it did not start from the same --init model");
    } else {
      differences.push_back(absl::StrCat("--", flag, " was ",
                                         DumpJson(before[flag]), " and is now ",
                                         DumpJson(value)));
    }
  }
  if (differences.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("cannot resume the run in ", folder, ": ",
                   absl::StrJoin(differences, "; "),
                   ". Repeat its command, or use another --output"));
}

void NoteIfSmaller(const Tokenizer& vocabulary, int asked) {
  if (vocabulary.size() >= asked) return;
  Note(absl::StrCat("note: the text supports a vocabulary of only ",
                    vocabulary.size(), " pieces, not the ", asked,
                    " asked for"));
}

absl::StatusOr<CheckpointInfo> NewModel(const Recipe& recipe,
                                        const ParallelText& text) {
  const VocabularyOptions& asked = recipe.vocabulary;
  CheckpointInfo info{.config = recipe.model};
  TD_ASSIGN_OR_RETURN(info.vocabularies, LearnVocabularies(text, asked));
  const auto& [source, target] = info.vocabularies;
  NoteIfSmaller(*source, asked.size);
  if (asked.separate)
    NoteIfSmaller(*target,
                  asked.target_size > 0 ? asked.target_size : asked.size);
  info.config.joint_vocabulary = !asked.separate;
  info.config.source_vocabulary_size = source->size();
  info.config.target_vocabulary_size = target->size();
  info.config.max_source_length = 32;
  return info;
}

absl::StatusOr<RunStart> Begin(const Recipe& recipe, const ParallelText& text) {
  TD_ASSIGN_OR_RETURN(CheckpointInfo info, recipe.init
                                               ? recipe.init->checkpoint.info
                                               : NewModel(recipe, text));
  TD_ASSIGN_OR_RETURN(
      Corpus corpus,
      EncodeCorpus(text, info.vocabularies, recipe.max_length, "training"));
  // A model loses words at positions that it has never seen.
  int& longest = info.config.max_source_length;
  longest = std::max(longest, corpus.longest_source());
  LearnerState learner = InitialState(info.config, recipe.seed);
  if (recipe.init) {
    for (const auto& [name, tensor] : recipe.init->checkpoint.weights)
      learner.weights[name] = tensor;
  }
  return RunStart{.state = {.config = info.config,
                            .vocabularies = std::move(info.vocabularies),
                            .data_hash = HashOf(text),
                            .settings = DumpJson(FixedSettings(recipe)),
                            .learner = std::move(learner)},
                  .corpus = std::move(corpus)};
}

}  // namespace

absl::StatusOr<Corpus> EncodeCorpus(const ParallelText& text,
                                    const Vocabularies& vocabularies,
                                    int max_length, std::string_view purpose) {
  TD_RETURN_IF_ERROR(
      About(absl::StrCat("the ", purpose, " text"),
            vocabularies.source->CheckLanguageTags(text.sources)));
  Corpus corpus(text, vocabularies, max_length);
  const std::string skipped = absl::StrCat(
      corpus.skipped_blank(), " with an empty side and ", corpus.skipped_long(),
      " with a side over --max-length ", max_length);
  if (corpus.size() == 0) {
    return Invalid("no ", purpose, " pair is left after skipping ", skipped);
  }
  if (corpus.size() < std::ssize(text.sources)) {
    Warn(absl::StrCat("skipped ", purpose, " pairs: ", skipped));
  }
  return corpus;
}

absl::StatusOr<RunStart> StartRun(const Recipe& recipe,
                                  const ParallelText& text,
                                  const std::string& folder) {
  const std::string state_path = JoinPath(folder, kTrainingStateFile);
  if (!PathExists(state_path)) {
    for (const char* name : {kConfigFile, kWeightsFile}) {
      if (!PathExists(JoinPath(folder, name))) continue;
      return absl::FailedPreconditionError(absl::StrCat(
          folder, " holds ", name, " but no ", kTrainingStateFile,
          " to resume from; use another --output, so that nothing is lost"));
    }
    return Begin(recipe, text);
  }
  TD_ASSIGN_OR_RETURN(TrainingState state, LoadTrainingState(state_path));
  TD_RETURN_IF_ERROR(CheckSameRun(state, recipe, text, folder));
  TD_ASSIGN_OR_RETURN(
      Corpus corpus,
      EncodeCorpus(text, state.vocabularies, recipe.max_length, "training"));
  Note(absl::StrCat("resuming after step ", state.step));
  return RunStart{.state = std::move(state), .corpus = std::move(corpus)};
}

}  // namespace tokendrop
