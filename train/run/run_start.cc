#include "train/run/run_start.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/json_fields.h"
#include "base/os/files.h"
#include "flags/console/progress.h"
#include "model/checkpoint/checkpoint.h"
#include "model/checkpoint/directions.h"
#include "train/run/run_files.h"

namespace tokendrop {
namespace {

absl::Status CheckSameRun(const TrainingState& saved, const Recipe& recipe,
                          const std::string& data_hash,
                          const std::string& folder) {
  std::vector<std::string> differences;
  if (saved.data_hash != data_hash) {
    differences.emplace_back("the training data differ");
  }
  TD_ASSIGN_OR_RETURN(const Json stored, ParseJson(saved.settings));
  Json before = OptionalSettings(Recipe());
  if (stored.is_object()) before.update(stored);
  Json now = FixedSettings(recipe);
  now.update(OptionalSettings(recipe));
  for (const auto& [flag, value] : now.items()) {
    if (!before.contains(flag) || before[flag] == value) continue;
    if (flag == "init") {
      differences.emplace_back(
          "the --init model is not the one that it started from");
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

// `purpose` is "training" or "validation".
absl::Status CheckSkipped(const Corpus& corpus, int max_length,
                          std::string_view purpose) {
  const std::string skipped = absl::StrCat(
      corpus.skipped_blank(), " with an empty side and ", corpus.skipped_long(),
      " with a side over --max-length ", max_length);
  if (corpus.size() == 0) {
    return Invalid("no ", purpose, " pair is left after skipping ", skipped);
  }
  if (corpus.skipped_blank() + corpus.skipped_long() > 0) {
    Warn(absl::StrCat("skipped ", purpose, " pairs: ", skipped));
  }
  return absl::OkStatus();
}

// A model learns to write <unk> with ease, so perplexity hides a vocabulary
// that cannot spell the text.
void WarnOfUnknownPieces(const Corpus& corpus, const Vocabularies& vocabularies,
                         std::string_view purpose) {
  constexpr double kMostPercent = 2;
  for (const bool source : {true, false}) {
    const TokenId unknown =
        (source ? vocabularies.source : vocabularies.target)->special().unknown;
    int64_t pieces = 0;
    int64_t unknowns = 0;
    for (int pair = 0; pair < corpus.size(); ++pair) {
      const auto ids = source ? corpus.source(pair) : corpus.target(pair);
      pieces += std::ssize(ids) - 1;  // Without the end token.
      unknowns += std::ranges::count(ids, unknown);
    }
    const double percent =
        100 * static_cast<double>(unknowns) / static_cast<double>(pieces);
    if (percent <= kMostPercent) continue;
    Warn(absl::StrFormat(
        "%.1f%% of the %s text's %s pieces are unknown to the vocabulary and "
        "become <unk>, so perplexity will mislead; use a model or a vocabulary "
        "that can spell this language",
        percent, purpose, source ? "source" : "target"));
  }
}

absl::StatusOr<Corpus> MapCorpus(const std::string& path,
                                 const Encoding& encoding) {
  TD_ASSIGN_OR_RETURN(SharedBytes bytes, MapFile(path));
  return About(path, Corpus::Open(std::move(bytes), encoding));
}

// The folder's encoded text, which is written first if it is missing or unfit.
absl::StatusOr<Corpus> EnsureCorpus(const ParallelText& text,
                                    const Encoding& encoding,
                                    const std::string& folder, int threads) {
  const std::string path = JoinPath(folder, kCorpusFile);
  absl::StatusOr<Corpus> corpus = MapCorpus(path, encoding);
  if (!corpus.ok()) {
    TD_RETURN_IF_ERROR(
        About("the training text",
              encoding.vocabularies.source->CheckLanguageTags(text.sources)));
    TD_ASSIGN_OR_RETURN(OutputFile file, OutputFile::Create(path));
    TD_RETURN_IF_ERROR(Corpus::Encode(
        text, encoding, threads,
        [&](std::string_view bytes) { return file.Write(bytes); }));
    TD_RETURN_IF_ERROR(file.Commit());
    TD_ASSIGN_OR_RETURN(corpus, MapCorpus(path, encoding));
  }
  TD_RETURN_IF_ERROR(CheckSkipped(*corpus, encoding.max_length, "training"));
  WarnOfUnknownPieces(*corpus, encoding.vocabularies, "training");
  return corpus;
}

Encoding EncodingOf(const Recipe& recipe, const TrainingState& state) {
  return {.vocabularies = state.vocabularies,
          .max_length = recipe.max_length,
          .text_hash = state.data_hash};
}

absl::Status CheckHoldsNoModel(const std::string& folder) {
  for (const char* name : {kConfigFile, kWeightsFile, kAdapterConfigFile,
                           kAdapterWeightsFile, kBestFolder, kRecentFolder}) {
    if (!PathExists(JoinPath(folder, name))) continue;
    return absl::FailedPreconditionError(absl::StrCat(
        folder, " holds ", name, " but no ", kTrainingStateFile,
        " to resume from; use another --output, so that nothing is lost"));
  }
  return absl::OkStatus();
}

absl::StatusOr<RunStart> Begin(const Recipe& recipe, const ParallelText& text,
                               const std::string& data_hash,
                               const Direction& direction,
                               const std::string& folder, int threads) {
  TD_ASSIGN_OR_RETURN(CheckpointInfo info, recipe.init
                                               ? recipe.init->checkpoint.info
                                               : NewModel(recipe, text));
  TD_ASSIGN_OR_RETURN(std::vector<Prompt> prompts,
                      PromptToTrain(info, direction, text.sources));
  // Only a whole checkpoint can be taught another direction.
  if (recipe.adapter.rank > 0 && !recipe.merge)
    TD_RETURN_IF_ERROR(LanguagesOf(info).Choose(direction).status());
  TrainingState state{.config = info.config,
                      .vocabularies = std::move(info.vocabularies),
                      .prompts = std::move(prompts),
                      .source_language = direction.source,
                      .data_hash = data_hash,
                      .settings = DumpJson(FixedSettings(recipe)),
                      .adapter = recipe.adapter,
                      .language_models = recipe.learner.loss.adversary.on};
  TD_ASSIGN_OR_RETURN(
      Corpus corpus,
      EnsureCorpus(text, EncodingOf(recipe, state), folder, threads));
  // A model loses words at positions that it has never seen.
  int& longest = state.config.max_source_length;
  longest = std::max(longest, corpus.longest_source());
  state.learner = InitialState(state.config, recipe.seed,
                               recipe.init && recipe.adapter.rank == 0
                                   ? recipe.init->checkpoint.weights
                                   : HostTensors(),
                               recipe.adapter, state.language_models);
  TD_RETURN_IF_ERROR(
      SaveTrainingState(state, JoinPath(folder, kTrainingStateFile)));
  return RunStart{.state = std::move(state), .corpus = std::move(corpus)};
}

}  // namespace

absl::StatusOr<RunStart> StartRun(const Recipe& recipe,
                                  const ParallelText& text,
                                  const Direction& direction,
                                  const std::string& folder, int threads) {
  const std::string data_hash = HashOf(text);
  const std::string path = JoinPath(folder, kTrainingStateFile);
  if (!PathExists(path)) {
    TD_RETURN_IF_ERROR(CheckHoldsNoModel(folder));
    TD_RETURN_IF_ERROR(CheckHoldsNoUsersFile(folder));
    return Begin(recipe, text, data_hash, direction, folder, threads);
  }

  TD_ASSIGN_OR_RETURN(TrainingState state, LoadTrainingState(path));
  const absl::Status same = CheckSameRun(state, recipe, data_hash, folder);
  // A run that has saved nothing learnt, as when its batches did not fit in
  // memory, gives way to another.
  if (!same.ok() && state.step == 0) {
    TD_RETURN_IF_ERROR(CheckHoldsNoModel(folder));
    state = {};
    return Begin(recipe, text, data_hash, direction, folder, threads);
  }
  TD_RETURN_IF_ERROR(same);
  if (!state.prompts.empty())
    TD_RETURN_IF_ERROR(
        About(folder, ChoosePrompt(state.prompts, direction).status()));
  TD_ASSIGN_OR_RETURN(
      Corpus corpus,
      EnsureCorpus(text, EncodingOf(recipe, state), folder, threads));
  return RunStart{.state = std::move(state), .corpus = std::move(corpus)};
}

absl::StatusOr<RunStart> OpenRun(const Recipe& recipe,
                                 const std::string& folder) {
  TD_ASSIGN_OR_RETURN(TrainingState state,
                      LoadTrainingState(JoinPath(folder, kTrainingStateFile)));
  TD_ASSIGN_OR_RETURN(Corpus corpus, MapCorpus(JoinPath(folder, kCorpusFile),
                                               EncodingOf(recipe, state)));
  return RunStart{.state = std::move(state), .corpus = std::move(corpus)};
}

absl::StatusOr<Corpus> EncodeValidation(const Recipe& recipe,
                                        const ParallelText& text,
                                        const Vocabularies& vocabularies) {
  TD_RETURN_IF_ERROR(
      About("the validation text",
            vocabularies.source->CheckLanguageTags(text.sources)));
  TD_ASSIGN_OR_RETURN(
      Corpus corpus, Corpus::InMemory(text, {.vocabularies = vocabularies,
                                             .max_length = recipe.max_length}));
  TD_RETURN_IF_ERROR(CheckSkipped(corpus, recipe.max_length, "validation"));
  WarnOfUnknownPieces(corpus, vocabularies, "validation");
  return corpus;
}

Batches BatchesOf(const RunStart& start, const Recipe& recipe) {
  return {start.corpus,
          {.vocabularies = start.state.vocabularies,
           .start_token = start.state.config.start_token,
           .drop = recipe.drop,
           .batch_tokens = recipe.batch_tokens,
           .seed = recipe.seed,
           .prompt = start.state.EncodedPrompt(),
           .noise = recipe.noise,
           .variety = recipe.variety,
           .source_language = start.state.source_language,
           .max_length = recipe.max_length,
           .for_teacher = recipe.learner.loss.has_teacher()}};
}

}  // namespace tokendrop
