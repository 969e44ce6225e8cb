#include "client/systems/measure.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "client/systems/pipeline.h"
#include "core/json_fields.h"
#include "core/os/files.h"
#include "core/os/progress.h"
#include "core/sha256.h"
#include "eval/counts_codec.h"

namespace tokendrop {
namespace {

// A command may take minutes to load its model, so it gets much at a time.
constexpr size_t kCommandChunkInputs = 400'000;

// Finished chunks, each in a file named by a hash of all that its counts depend
// on. So no run can pick up another's, and runs may share a folder.
class ChunkStore {
 public:
  ChunkStore(std::string folder, const System& system, const Setup& setup)
      : folder_(std::move(folder)),
        run_(absl::StrCat(setup.Signature(), "|", system.info.hash, "|",
                          setup.options.fragile_sentences)) {}

  // Empty if the chunk is not there in a form that serves.
  std::optional<Counts> Load(const Chunk& chunk, const EvalOptions& options,
                             bool with_texts) const {
    if (folder_.empty()) return std::nullopt;
    absl::StatusOr<Counts> counts =
        DecodeCounts(ReadFile(PathOf(chunk)).value_or(""), options);
    if (!counts.ok() || counts->sentences.size() != chunk.size() ||
        (with_texts && counts->sentences[0].texts.empty())) {
      return std::nullopt;
    }
    return *std::move(counts);
  }

  absl::Status Save(const Chunk& chunk, const Counts& counts) const {
    return folder_.empty() ? absl::OkStatus()
                           : WriteFile(PathOf(chunk), EncodeCounts(counts));
  }

  // The sentences that Load gives.
  int64_t CountDone(const std::vector<Chunk>& chunks,
                    const EvalOptions& options, bool with_texts) const {
    int64_t done = 0;
    for (const Chunk& chunk : chunks) {
      if (folder_.empty() || !PathExists(PathOf(chunk))) continue;
      if (Load(chunk, options, with_texts)) {
        done += std::ssize(chunk);
      } else if (!Load(chunk, options, /*with_texts=*/false)) {
        Warn(PathOf(chunk) +
             " is damaged, so its sentences are measured again");
      }
    }
    return done;
  }

 private:
  std::string PathOf(const Chunk& chunk) const {
    return JoinPath(
        folder_, Sha256Of(run_ + TestSetHash(chunk)).substr(0, 32) + ".counts");
  }

  std::string folder_;
  std::string run_;
};

std::string TranslationsFile(std::string name, const Shard& shard) {
  for (char& c : name) {
    if (c == '/' || absl::ascii_iscntrl(c)) c = '_';
  }
  if (shard.count > 1) {
    absl::StrAppend(&name, ".shard-", shard.index, "-of-", shard.count);
  }
  return name + ".jsonl";
}

absl::Status WriteTexts(const SentenceCounts& sentence,
                        const EvalOptions& options, OutputFile& file) {
  const std::vector<Cell> cells = options.Cells();
  std::string lines;
  for (size_t column = 0; column < sentence.texts.size(); ++column) {
    const Cell& cell = cells[column / options.variants];
    lines += DumpJson({{"sentence", sentence.index},
                       {"noise", kNoiseKindNames.Name(cell.noise)},
                       {"rate", cell.rate},
                       {"variant", column % options.variants},
                       {"input", sentence.texts[column].input},
                       {"output", sentence.texts[column].output}});
    lines += '\n';
  }
  return file.Write(lines);
}

absl::StatusOr<std::vector<Chunk>> Divide(const System& system,
                                          const EvalOptions& eval,
                                          const std::vector<Example>& examples,
                                          int chunk_size) {
  const size_t size =
      chunk_size > 0
          ? chunk_size
          : SentencesFor(system.is_command ? kCommandChunkInputs : kChunkInputs,
                         eval);
  // Only the server knows its pieces; words find most shared inputs there too.
  return PlanChunks(examples, eval, WordUnits, {.sentences = size}, {});
}

}  // namespace

absl::StatusOr<Counts> Measure(const System& system, const Setup& setup,
                               const std::vector<Example>& examples,
                               const MeasureOptions& options) {
  EvalOptions eval = setup.options;
  eval.direction = system.direction;
  TD_RETURN_IF_ERROR(CheckVariantBytes(examples, eval, system.variant_bytes));
  const bool keep_texts = !options.translations_folder.empty();
  std::optional<OutputFile> texts;
  if (keep_texts) {
    TD_ASSIGN_OR_RETURN(
        texts, OutputFile::Create(
                   JoinPath(options.translations_folder,
                            TranslationsFile(system.info.name, setup.shard))));
  }
  TD_ASSIGN_OR_RETURN(const std::vector<Chunk> chunks,
                      Divide(system, eval, examples, options.chunk_size));
  const ChunkStore store(options.state_folder, system, setup);
  const int64_t stored = store.CountDone(chunks, eval, keep_texts);
  if (stored > 0) {
    Note(absl::StrCat(system.info.name, ": resuming with ", stored, " of ",
                      examples.size(), " sentences done"));
  }

  Counts all;
  Progress progress(system.info.name, "sentences", stored);
  const auto take = [&](Counts counts) {
    for (SentenceCounts& sentence : counts.sentences) {
      if (texts) TD_RETURN_IF_ERROR(WriteTexts(sentence, eval, *texts));
      sentence.texts = std::vector<Exchange>();
    }
    all.Add(std::move(counts), eval.fragile_sentences);
    progress.Update(std::max(std::ssize(all.sentences), stored),
                    std::ssize(examples));
    return absl::OkStatus();
  };
  const int usual_width = system.is_command ? 1 : 4;
  Pipeline<Counts> pipeline(
      options.parallel > 0 ? options.parallel : usual_width, take);
  for (const Chunk& chunk : chunks) {
    TD_RETURN_IF_ERROR(
        pipeline.Add([&](const CallContext& call) -> absl::StatusOr<Counts> {
          if (auto saved = store.Load(chunk, eval, keep_texts)) {
            return *std::move(saved);
          }
          TD_ASSIGN_OR_RETURN(Counts counts,
                              system.count(chunk, eval, keep_texts, call));
          TD_RETURN_IF_ERROR(store.Save(chunk, counts));
          return counts;
        }));
  }
  TD_RETURN_IF_ERROR(pipeline.Drain());
  if (texts) TD_RETURN_IF_ERROR(texts->Commit());
  return all;
}

}  // namespace tokendrop
