#include "eval/run/measure.h"

#include <algorithm>
#include <atomic>
#include <iterator>
#include <mutex>
#include <optional>
#include <utility>

#include "api/pipeline.h"
#include "base/unicode.h"
#include "eval/auto_variants.h"
#include "eval/run/recheck.h"

namespace tokendrop {
namespace {

// A metric may take minutes to load its model, so it gets much at a time.
constexpr size_t kInputsForAMetric = 400'000;

// About the most memory that counting `chunk` takes.
int64_t BytesToCount(const Chunk& chunk, const EvalOptions& options) {
  // An input and its output are held several times, as text and as tokens.
  constexpr int64_t kForAByte = 10;
  constexpr int64_t kForAnInput = 600;
  constexpr int64_t kForNgramsOfAByte = 200;  // One example's at a time.
  int64_t bytes = 0;
  int64_t longest = 0;
  for (const Example& example : chunk) {
    bytes += kForAByte * VariantBytes(example, options) +
             kForAnInput * static_cast<int64_t>(options.Columns());
    int64_t size = std::ssize(example.source);
    for (const std::string& text : example.references) size += std::ssize(text);
    longest = std::max(longest, size);
  }
  return bytes + kForNgramsOfAByte * longest;
}

// What it takes until the run ends, without its texts.
int64_t BytesOf(const SentenceCounts& counts) {
  return static_cast<int64_t>(
      2 * sizeof(counts) +
      counts.outputs.size() * (sizeof(OutputCounts) + sizeof(uint64_t)) +
      counts.faults.size() + counts.choices.size() * sizeof(uint32_t) +
      counts.changed_units.size() * sizeof(uint64_t));
}

// Looks at a system's first outputs for signs that they are still tokenized.
// Counts hold no texts, so it asks for those of the first chunks. Thread-safe.
class OutputWatch {
 public:
  explicit OutputWatch(bool is_on) : outputs_left_(is_on ? 20'000 : 0) {}

  // As System::Count.
  absl::StatusOr<Counts> Count(const System& system, const Chunk& chunk,
                               const EvalOptions& options, bool keep_texts,
                               const CallContext& call) {
    const bool is_watched = outputs_left_.fetch_sub(static_cast<int64_t>(
                                chunk.size() * options.Columns())) > 0;
    absl::StatusOr<Counts> counts =
        system.Count(chunk, options, keep_texts || is_watched, call);
    if (!counts.ok() || !is_watched) return counts;
    const std::scoped_lock lock(mutex_);
    for (SentenceCounts& sentence : counts->sentences) {
      if (!sentence.texts.empty()) lines_.Add(sentence.texts[0].output);
      if (!keep_texts) sentence.texts = std::vector<Exchange>();
    }
    return counts;
  }

  // One for each sentence. Ask when no call is under way.
  const TokenizedLines& lines() const { return lines_; }

 private:
  std::atomic<int64_t> outputs_left_;
  std::mutex mutex_;
  TokenizedLines lines_;
};

}  // namespace

absl::Status Measurer::Reserve(int64_t more) const {
  return plan_->reserve ? plan_->reserve(held_ + more) : absl::OkStatus();
}

absl::StatusOr<std::vector<Chunk>> Measurer::Divide(
    const System& system) const {
  const EvalOptions& options = setup_->options;
  absl::Span<const Example> examples = plan_->examples;
  std::vector<Example> of_shard;
  if (const Shard& shard = setup_->shard; shard.count > 1) {
    std::ranges::copy_if(examples, std::back_inserter(of_shard),
                         std::bind_front(&Shard::Holds, shard),
                         &Example::index);
    examples = of_shard;
  }
  TD_RETURN_IF_ERROR(
      CheckVariantBytes(examples, options, system.server_variant_bytes));
  if (plan_->reserve) {
    constexpr int64_t kForARememberedInput = 64;
    const auto inputs = static_cast<int64_t>(
        std::min(kRememberedInputs, examples.size() * options.Columns()));
    TD_RETURN_IF_ERROR(Reserve(kForARememberedInput * inputs));
    return system.PlanParts(examples, options, *call_);
  }
  const size_t size = plan_->chunk_size > 0
                          ? plan_->chunk_size
                          : SentencesFor(system.inputs_a_chunk, options);
  // A server does not show its pieces; words find most shared inputs there too.
  return PlanChunks(examples, options, WordUnits, {.sentences = size}, *call_);
}

absl::StatusOr<Workload> Measurer::WorkloadOf(const System& system) const {
  Workload workload{.is_upper_bound = plan_->auto_variants};
  const auto add_line = [&workload](const std::string& input) {
    ++workload.lines;
    workload.characters += std::ssize(ToUtf32(input));
  };
  const bool resumes = !IgnoresStored(system);
  const auto add = [&](const Chunk& chunk,
                       const EvalOptions& options) -> absl::Status {
    TD_ASSIGN_OR_RETURN(const std::vector<std::string> inputs,
                        DistinctInputs(chunk, options, *call_));
    for (const std::string& input : inputs) {
      if (!IsBlank(input) &&
          !(resumes && system.journal && system.journal->Recall(input)))
        add_line(input);
    }
    return absl::OkStatus();
  };
  TD_ASSIGN_OR_RETURN(const std::vector<Chunk> chunks, Divide(system));
  const ChunkStore store = StoreOf(system);
  for (const Chunk& chunk : chunks) {
    if (!resumes || !store.Load(chunk))
      TD_RETURN_IF_ERROR(add(chunk, setup_->options));
  }
  if (resumes && MayBeStale(system)) {
    for (const StoredAnswer& answer :
         SampleStored(system, store, chunks, system.Own(setup_->options)))
      add_line(answer.input);
  }
  if (plan_->auto_variants) {
    const Trial trial = TrialFor(plan_->examples, setup_->options);
    TD_RETURN_IF_ERROR(add(trial.examples, trial.options));
  }
  return workload;
}

absl::Status Measurer::Announce(const System& system) const {
  if (!system.is_outside || observer_ == &nobody_) return absl::OkStatus();
  TD_ASSIGN_OR_RETURN(const Workload work, WorkloadOf(system));
  observer_->OnNote(
      absl::StrCat(system.info.name, " will be sent ", work.Describe()));
  return absl::OkStatus();
}

absl::Status Measurer::Prepare(const System& system) const {
  if (IgnoresStored(system)) {
    observer_->OnNote(absl::StrCat(
        system.info.name,
        ": a gate uses no stored answer of an outside system, which may have "
        "changed; to resume from the `state_folder` give `system_version`"));
    if (system.journal)
      TD_RETURN_IF_ERROR(system.journal->Forget(/*for_good=*/false));
  }
  return Announce(system);
}

absl::Status Measurer::Recheck(const System& system,
                               const std::vector<Chunk>& chunks) const {
  if (!MayBeStale(system) || IgnoresStored(system)) return absl::OkStatus();
  const ChunkStore store = StoreOf(system);
  const auto sample =
      SampleStored(system, store, chunks, system.Own(setup_->options));
  if (sample.empty()) return absl::OkStatus();
  TD_ASSIGN_OR_RETURN(const size_t changed,
                      CountChanged(system, sample, *call_));
  if (changed == 0) return absl::OkStatus();
  observer_->OnWarning(absl::StrCat(
      system.info.name, " has changed: asked again, it did not confirm ",
      changed, " of ", sample.size(),
      " stored answers, so it is measured anew; if its answers vary by "
      "themselves, give `system_version`"));
  // Otherwise a kill now would leave old and new answers side by side.
  for (const Chunk& chunk : chunks) TD_RETURN_IF_ERROR(store.Erase(chunk));
  if (system.journal)
    TD_RETURN_IF_ERROR(system.journal->Forget(/*for_good=*/true));
  return Announce(system);
}

absl::StatusOr<int> Measurer::VariantsFor(const System& system) const {
  const auto count = [&](const Chunk& chunk,
                         const EvalOptions& options) -> absl::StatusOr<Counts> {
    TD_RETURN_IF_ERROR(Reserve(BytesToCount(chunk, options)));
    return system.Count(chunk, options, /*keep_texts=*/false, *call_);
  };
  return VariantsNeeded(plan_->examples, system.Own(setup_->options), count);
}

absl::Status Measurer::Absorb(size_t index, Counts counts, Counts& all) {
  if (counts.sentences.empty()) return absl::OkStatus();
  if (plan_->metric.score)
    TD_RETURN_IF_ERROR(plan_->metric.score(plan_->examples, counts, *call_));
  if (plan_->on_chunk) TD_RETURN_IF_ERROR(plan_->on_chunk(index, counts));
  if (ListsRegressed() && plan_->systems[index].is_outside)
    quotes_[index].Keep(counts, setup_->options);
  for (SentenceCounts& sentence : counts.sentences) {
    sentence.texts = std::vector<Exchange>();
    held_ += BytesOf(sentence);
  }
  all.Add(std::move(counts), setup_->options.fragile_sentences);
  return absl::OkStatus();
}

absl::StatusOr<Counts> Measurer::CountAll(size_t index, const System& system,
                                          const std::vector<Chunk>& chunks) {
  const EvalOptions options = system.Own(setup_->options);
  const std::string& name = system.info.name;
  const ChunkStore store = StoreOf(system);
  const bool resumes = !IgnoresStored(system);
  const int64_t stored = resumes ? store.CountDone(chunks, *observer_) : 0;
  int64_t total = 0;
  int64_t working = 0;
  for (const Chunk& chunk : chunks) {
    total += std::ssize(chunk);
    working = std::max(working, BytesToCount(chunk, options));
  }
  if (stored > 0) {
    observer_->OnNote(absl::StrCat(name, ": resuming with ", stored, " of ",
                                   total, " sentences done"));
  }

  Counts all;
  Counts waiting;  // For the metric.
  const auto show_progress = [&] {
    const int64_t done =
        std::ssize(all.sentences) + std::ssize(waiting.sentences);
    observer_->OnProgress(
        {name, "sentences", std::max(done, stored), total, stored});
  };
  const auto take = [&](Counts counts) {
    waiting.Add(std::move(counts), options.fragile_sentences);
    show_progress();
    // The first chunk goes at once, so that a broken metric shows early.
    const bool can_wait =
        plan_->metric.score && !all.sentences.empty() &&
        waiting.sentences.size() * options.Columns() < kInputsForAMetric;
    return can_wait ? absl::OkStatus()
                    : Absorb(index, std::exchange(waiting, {}), all);
  };
  const bool keeps_texts =
      NeedsTexts() || (system.is_outside && ListsRegressed());
  OutputWatch watch(/*is_on=*/observer_ != &nobody_);
  const auto count = [&](const Chunk& chunk,
                         const CallContext& call) -> absl::StatusOr<Counts> {
    if (std::optional<Counts> saved =
            resumes ? store.Load(chunk) : std::nullopt)
      return *std::move(saved);
    TD_ASSIGN_OR_RETURN(Counts counts,
                        watch.Count(system, chunk, options, keeps_texts, call));
    TD_RETURN_IF_ERROR(store.Save(chunk, counts));
    return counts;
  };
  show_progress();
  Pipeline<Counts> pipeline(
      plan_->parallel > 0 ? plan_->parallel : system.calls_at_once, take,
      *call_);
  for (const Chunk& chunk : chunks) {
    TD_RETURN_IF_ERROR(Reserve(working));
    TD_RETURN_IF_ERROR(pipeline.Add(std::bind_front(count, std::cref(chunk))));
  }
  TD_RETURN_IF_ERROR(pipeline.Drain());
  TD_RETURN_IF_ERROR(Absorb(index, std::move(waiting), all));
  if (const auto warning = watch.lines().Warning(options.bleu))
    observer_->OnWarning(absl::StrCat(name, ": ", *warning));
  return all;
}

absl::StatusOr<SystemCounts> Measurer::Measure(size_t index, System& system) {
  const std::string& name = system.info.name;
  TD_ASSIGN_OR_RETURN(const std::vector<Chunk> chunks, Divide(system));
  if (system.may_turn_raw &&
      HasOnlyOlderState(plan_->state_folder, system, *setup_, chunks)) {
    system.handling = TextOptions::Raw();
    observer_->OnNote(absl::StrCat(
        name,
        ": the `state_folder` is from a version that did not split, repair or "
        "protect text, so this run goes on as `raw`"));
  }
  TD_RETURN_IF_ERROR(Recheck(system, chunks));
  TD_ASSIGN_OR_RETURN(Counts counts, CountAll(index, system, chunks));
  if (system.answers_cut_off && system.answers_cut_off() > 0) {
    observer_->OnWarning(absl::StrCat(
        name,
        ": translations that were stopped at its length limit, and are scored "
        "as they are: ",
        system.answers_cut_off()));
  }
  if (plan_->on_system) TD_RETURN_IF_ERROR(plan_->on_system(index, counts));
  std::ranges::sort(counts.sentences, {}, &SentenceCounts::index);
  return SystemCounts{name, system.info.hash, std::move(counts),
                      system.Settings()};
}

void Measurer::AddRegressed(size_t index, Evaluation& evaluation) {
  if (!ListsRegressed()) return;
  const EvalOptions& options = setup_->options;
  std::vector<RegressedSentence>& regressed =
      evaluation.systems[index].regressed;
  regressed =
      FindRegressed(evaluation.systems[index].counts,
                    evaluation.systems[evaluation.baseline].counts, options);
  if (regressed.empty()) return;
  Chunk examples;
  for (const RegressedSentence& sentence : regressed)
    examples.push_back(
        *std::ranges::find(plan_->examples, sentence.index, &Example::index));
  for (const size_t i : {index, evaluation.baseline}) {
    const System& system = plan_->systems[i];
    if (system.saved || system.is_outside) continue;
    // The scores are whole without these texts, and too dear to give up.
    const absl::Status status =
        quotes_[i].AskFor(examples, system, options, *call_);
    if (!status.ok() && call_->Check().ok()) {
      observer_->OnWarning(absl::StrCat(
          system.info.name,
          ": the sentences that got worse are listed without its outputs: ",
          status.message()));
    }
  }
  for (size_t i = 0; i < regressed.size(); ++i) {
    Quote(examples[i], options.CellOf(regressed[i].column), quotes_[index],
          quotes_[evaluation.baseline], regressed[i]);
  }
}

}  // namespace tokendrop
