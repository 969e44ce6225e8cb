#include "model/search_batch.h"

#include <algorithm>
#include <utility>

#include "core/status.h"

namespace tokendrop {

SearchBatch::SearchBatch(std::unique_ptr<StepDecoder> decoder,
                         const SearchTokens& tokens, int capacity)
    : decoder_(std::move(decoder)), tokens_(tokens), capacity_(capacity) {}

void SearchBatch::Add(SearchTask task) {
  cost_ += task.cost();
  Beam beam(task.beam, tokens_);
  sentences_.push_back({.task = std::move(task), .beam = std::move(beam)});
}

int SearchBatch::Step() {
  for (Sentence& sentence : sentences_) {
    if (sentence.task.check) sentence.status = sentence.task.check();
  }
  RemoveFinished();
  if (empty()) return 0;

  absl::Status status = EncodeNewcomers();
  if (status.ok()) status = Extend();
  for (Sentence& sentence : sentences_) sentence.status = status;
  RemoveFinished();
  return static_cast<int>(input_.ids.size());
}

absl::Status SearchBatch::EncodeNewcomers() {
  if (!sentences_.back().source_slots.empty()) return absl::OkStatus();
  Sequences sources;
  std::vector<Slot> slots;
  for (Sentence& sentence : sentences_) {
    std::vector<Slot>& own = sentence.source_slots;
    if (!own.empty()) continue;
    sources.Add(sentence.task.source);
    own.resize(sentence.task.source.size());
    for (Slot& slot : own) slot = pool_.Take();
    slots.insert(slots.end(), own.begin(), own.end());
  }
  return decoder_->Encode(sources, slots);
}

absl::Status SearchBatch::Extend() {
  input_.Clear();
  int stride = 0;
  for (Sentence& sentence : sentences_) {
    Beam& beam = sentence.beam;
    beam.AppendRows(pool_, input_);
    input_.source.Add(beam.live(), sentence.source_slots);
    stride = std::max(stride, beam.candidates_needed());
  }
  TD_RETURN_IF_ERROR(decoder_->Step(input_, stride, candidates_));
  absl::Span<const Candidate> rest = candidates_;
  for (Sentence& sentence : sentences_) {
    const size_t count = static_cast<size_t>(sentence.beam.live()) * stride;
    sentence.beam.Advance(rest.first(count), stride, pool_);
    rest.remove_prefix(count);
  }
  return absl::OkStatus();
}

void SearchBatch::RemoveFinished() {
  const auto is_finished = [](const Sentence& sentence) {
    return !sentence.status.ok() || sentence.beam.live() == 0;
  };
  for (Sentence& sentence : sentences_) {
    if (!is_finished(sentence)) continue;
    cost_ -= sentence.task.cost();
    for (const Slot slot : sentence.source_slots) pool_.Release(slot);
    std::vector<Hypothesis> best = sentence.beam.End(pool_);
    if (!sentence.status.ok()) {
      sentence.task.done(sentence.status);
    } else if (best.empty()) {
      sentence.task.done(absl::InternalError(
          "the model's scores are not finite; its weights may have diverged"));
    } else {
      sentence.task.done(std::move(best));
    }
  }
  std::erase_if(sentences_, is_finished);
}

}  // namespace tokendrop
