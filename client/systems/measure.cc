#include "client/systems/measure.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/json_fields.h"
#include "base/os/files.h"
#include "base/unicode.h"
#include "client/systems/chunk_store.h"
#include "client/systems/pipeline.h"
#include "eval/error_counts.h"
#include "flags/console/progress.h"

namespace tokendrop {
namespace {

// A metric may take minutes to load its model, so it gets much at a time.
constexpr size_t kInputsForAMetric = 400'000;

absl::Status WriteTexts(const SentenceCounts& sentence,
                        const EvalOptions& options, OutputFile& file) {
  const std::vector<Cell> cells = options.Cells();
  std::string lines;
  for (size_t column = 0; column < sentence.texts.size(); ++column) {
    const Cell& cell = cells[column / options.variants];
    lines += DumpJson({{"sentence", sentence.index},
                       {"noise", cell.noise.name},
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
  TD_RETURN_IF_ERROR(CheckVariantBytes(examples, eval, system.variant_bytes));
  const size_t size =
      chunk_size > 0 ? chunk_size : SentencesFor(system.inputs_a_chunk, eval);
  // Only the server knows its pieces; words find most shared inputs there too.
  return PlanChunks(examples, eval, WordUnits, {.sentences = size}, {});
}

}  // namespace

std::string TranslationsFile(std::string name, const Shard& shard) {
  for (char& c : name) {
    if (c == '/' || absl::ascii_iscntrl(c)) c = '_';
  }
  if (shard.count > 1) {
    absl::StrAppend(&name, ".shard-", shard.index, "-of-", shard.count);
  }
  return name + ".jsonl";
}

absl::StatusOr<bool> HasOnlyOlderState(const System& system, const Setup& setup,
                                       const std::vector<Example>& examples,
                                       const MeasureOptions& options) {
  if (options.state_folder.empty()) return false;
  TD_ASSIGN_OR_RETURN(
      const std::vector<Chunk> chunks,
      Divide(system, setup.options, examples, options.chunk_size));
  const ChunkStore own(options.state_folder, system, system.Settings(), setup,
                       /*with_texts=*/false);
  const ChunkStore raw(options.state_folder, system, {}, setup,
                       /*with_texts=*/false);
  bool has_older = false;
  for (const Chunk& chunk : chunks) {
    if (own.Load(chunk)) return false;
    const std::optional<Counts> counts = raw.Load(chunk);
    has_older = has_older || (counts && !HasFaults(counts->sentences));
  }
  return has_older;
}

absl::Status Workload::Add(const System& system, const Chunk& chunk,
                           const EvalOptions& options) {
  TD_ASSIGN_OR_RETURN(const std::vector<std::string> inputs,
                      DistinctInputs(chunk, options, {}));
  for (const std::string& input : inputs) {
    if (IsBlank(input) || (system.has_answered && system.has_answered(input)))
      continue;
    ++lines;
    characters += std::ssize(ToUtf32(input));
  }
  return absl::OkStatus();
}

absl::StatusOr<Workload> WorkloadOf(const System& system, const Setup& setup,
                                    const std::vector<Example>& examples,
                                    const MeasureOptions& options) {
  TD_ASSIGN_OR_RETURN(
      const std::vector<Chunk> chunks,
      Divide(system, setup.options, examples, options.chunk_size));
  const ChunkStore store(options.state_folder, system, system.Settings(), setup,
                         options.NeedsTexts());
  Workload workload;
  for (const Chunk& chunk : chunks) {
    if (store.Load(chunk)) continue;
    TD_RETURN_IF_ERROR(workload.Add(system, chunk, setup.options));
  }
  return workload;
}

absl::StatusOr<Counts> Measure(const System& system, const Setup& setup,
                               const std::vector<Example>& examples,
                               const MeasureOptions& options) {
  const EvalOptions eval = system.Own(setup.options);
  const bool keep_texts = options.NeedsTexts();
  std::optional<OutputFile> texts;
  if (!options.translations_folder.empty()) {
    TD_ASSIGN_OR_RETURN(
        texts, OutputFile::Create(
                   JoinPath(options.translations_folder,
                            TranslationsFile(system.info.name, setup.shard))));
  }
  TD_ASSIGN_OR_RETURN(const std::vector<Chunk> chunks,
                      Divide(system, eval, examples, options.chunk_size));
  const ChunkStore store(options.state_folder, system, system.Settings(), setup,
                         keep_texts);
  const int64_t stored = store.CountDone(chunks);
  if (stored > 0) {
    Note(absl::StrCat(system.info.name, ": resuming with ", stored, " of ",
                      examples.size(), " sentences done"));
  }

  Counts all;
  Counts waiting;  // For the metric.
  const auto flush = [&] {
    if (options.metric)
      TD_RETURN_IF_ERROR(options.metric->Score(examples, waiting, {}));
    for (SentenceCounts& sentence : waiting.sentences) {
      if (texts) TD_RETURN_IF_ERROR(WriteTexts(sentence, eval, *texts));
      sentence.texts = std::vector<Exchange>();
    }
    all.Add(std::exchange(waiting, {}), eval.fragile_sentences);
    return absl::OkStatus();
  };
  int64_t done = 0;
  Progress progress(system.info.name, "sentences", stored);
  const auto take = [&](Counts counts) {
    done += std::ssize(counts.sentences);
    progress.Update(std::max(done, stored), std::ssize(examples));
    waiting.Add(std::move(counts), eval.fragile_sentences);
    // The first chunk goes at once, so that a broken metric shows early.
    const bool can_wait =
        options.metric && !all.sentences.empty() &&
        waiting.sentences.size() * eval.Columns() < kInputsForAMetric;
    return can_wait ? absl::OkStatus() : flush();
  };
  Pipeline<Counts> pipeline(
      options.parallel > 0 ? options.parallel : system.calls_at_once, take);
  for (const Chunk& chunk : chunks) {
    TD_RETURN_IF_ERROR(
        pipeline.Add([&](const CallContext& call) -> absl::StatusOr<Counts> {
          if (auto saved = store.Load(chunk)) {
            return *std::move(saved);
          }
          TD_ASSIGN_OR_RETURN(Counts counts,
                              system.count(chunk, eval, keep_texts, call));
          TD_RETURN_IF_ERROR(store.Save(chunk, counts));
          return counts;
        }));
  }
  TD_RETURN_IF_ERROR(pipeline.Drain());
  TD_RETURN_IF_ERROR(flush());
  if (texts) TD_RETURN_IF_ERROR(texts->Commit());
  if (system.answers_cut_off && system.answers_cut_off() > 0) {
    Warn(absl::StrCat(system.info.name,
                      ": translations that were stopped at its length limit, "
                      "and are scored as they are: ",
                      system.answers_cut_off()));
  }
  return all;
}

}  // namespace tokendrop
