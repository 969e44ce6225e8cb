#include "model/search_batch.h"

#include <algorithm>
#include <utility>

#include "core/status.h"

namespace tokendrop {

SearchBatch::SearchBatch(std::unique_ptr<StepDecoder> decoder,
                         const SpecialIds& special, int capacity)
    : decoder_(std::move(decoder)), special_(special), capacity_(capacity) {
  for (const TokenId id : {special.unknown, special.padding, special.dropped}) {
    if (id >= 0) banned_.push_back(id);
  }
}

bool SearchBatch::HasRoomFor(const SearchTask& task) const {
  return empty() || cost_ + task.cost() <= capacity_;
}

void SearchBatch::Add(SearchTask task) {
  cost_ += task.cost();
  Beam beam(task.beam, task.max_length, special_);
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

absl::Span<const Slot> SearchBatch::TakeSlots(size_t count,
                                              Sentence& sentence) {
  for (size_t i = 0; i < count; ++i) {
    if (free_slots_.empty()) free_slots_.push_back(slots_made_++);
    sentence.slots.push_back(free_slots_.back());
    free_slots_.pop_back();
  }
  return absl::MakeConstSpan(sentence.slots).last(count);
}

absl::Status SearchBatch::EncodeNewcomers() {
  Sequences sources;
  std::vector<Slot> slots;
  for (Sentence& sentence : sentences_) {
    if (!sentence.slots.empty()) continue;
    sources.Add(sentence.task.source);
    const auto taken = TakeSlots(sentence.task.source.size(), sentence);
    slots.insert(slots.end(), taken.begin(), taken.end());
  }
  return slots.empty() ? absl::OkStatus() : decoder_->Encode(sources, slots);
}

absl::Status SearchBatch::Extend() {
  input_.Clear();
  int stride = 0;
  for (Sentence& sentence : sentences_) {
    Beam& beam = sentence.beam;
    beam.AppendRows(TakeSlots(beam.live(), sentence), input_);
    input_.source.Add(
        beam.live(),
        absl::MakeConstSpan(sentence.slots).first(sentence.task.source.size()));
    stride = std::max(stride, beam.candidates_needed());
  }
  TD_RETURN_IF_ERROR(decoder_->Step(input_, stride, banned_, candidates_));
  absl::Span<const Candidate> rest = candidates_;
  for (Sentence& sentence : sentences_) {
    const size_t count = static_cast<size_t>(sentence.beam.live()) * stride;
    sentence.beam.Advance(rest.first(count), stride);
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
    free_slots_.insert(free_slots_.end(), sentence.slots.rbegin(),
                       sentence.slots.rend());
    if (!sentence.status.ok()) {
      sentence.task.done(sentence.status);
    } else if (sentence.beam.best().ids.empty()) {
      sentence.task.done(absl::InternalError(
          "the model's scores are not finite; its weights may have diverged"));
    } else {
      sentence.task.done(sentence.beam.best());
    }
  }
  std::erase_if(sentences_, is_finished);
}

}  // namespace tokendrop
