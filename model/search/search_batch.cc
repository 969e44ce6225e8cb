#include "model/search/search_batch.h"

#include <algorithm>
#include <new>
#include <utility>

#include "base/status.h"

namespace tokendrop {

SearchBatch::SearchBatch(DecoderFactory new_decoder, const SearchTokens& tokens,
                         const BatchLimits& limits)
    : new_decoder_(std::move(new_decoder)), tokens_(tokens), limits_(limits) {}

bool SearchBatch::Fits(const SearchLoad& load) const {
  if (searches_.empty()) return true;
  const bool starts_group =
      limits_.admit_in_groups && !searches_.back().source_slots.empty();
  return (load_ + load).Within(most_) &&
         (!starts_group || (load_ + most_ / 8).Within(most_));
}

void SearchBatch::Add(SearchTask task) {
  if (empty()) most_ = limits_.most;
  Start(std::move(task));
}

void SearchBatch::Start(SearchTask task) {
  Beam beam(task.beam, tokens_);
  searches_.push_back({.task = std::move(task), .beam = std::move(beam)});
  load_ = load_ + searches_.back().task.load();
}

int SearchBatch::Step() {
  for (; !waiting_.empty() && Fits(waiting_[0].load()); waiting_.pop_front())
    Start(std::move(waiting_[0]));
  for (Search& search : searches_) {
    if (search.task.check) search.status = search.task.check();
  }
  RemoveFinished();
  if (searches_.empty()) return 0;

  const absl::Status status = Decode();
  if (!status.ok()) decoder_ = nullptr;
  if (absl::IsResourceExhausted(status) && !last_chance_) {
    StartAgainWithHalf();
    return 0;
  }
  for (Search& search : searches_) search.status = status;
  RemoveFinished();
  if (!status.ok()) pool_ = {};  // A search may have stopped half way.
  return static_cast<int>(input_.ids.size());
}

absl::Status SearchBatch::Decode() {
  try {
    if (decoder_ == nullptr) decoder_ = new_decoder_();
    TD_RETURN_IF_ERROR(EncodeNewcomers());
    return Extend();
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("out of memory");
  }
}

void SearchBatch::StartAgainWithHalf() {
  last_chance_ = searches_.size() == 1;
  most_ = std::exchange(load_, {}) / 2;
  for (; !searches_.empty(); searches_.pop_back())
    waiting_.push_front(std::move(searches_.back().task));
  pool_ = {};
}

absl::Status SearchBatch::EncodeNewcomers() {
  if (!searches_.back().source_slots.empty()) return absl::OkStatus();
  Sequences sources;
  std::vector<Slot> slots;
  for (Search& search : searches_) {
    std::vector<Slot>& own = search.source_slots;
    if (!own.empty()) continue;
    const std::vector<TokenId>& source = search.task.source;
    if (!slots.empty() &&
        std::ssize(slots) + std::ssize(source) > limits_.encoded_at_once) {
      TD_RETURN_IF_ERROR(decoder_->Encode(sources, slots));
      sources.Clear();
      slots.clear();
    }
    sources.Add(source);
    own.resize(source.size());
    for (Slot& slot : own) slot = pool_.Take();
    slots.insert(slots.end(), own.begin(), own.end());
  }
  return decoder_->Encode(sources, slots);
}

absl::Status SearchBatch::Extend() {
  input_.Clear();
  int stride = 0;
  for (Search& search : searches_) {
    Beam& beam = search.beam;
    beam.AppendRows(pool_, input_);
    input_.source.Add(beam.live(), search.source_slots);
    stride = std::max(stride, beam.candidates_needed());
  }
  if (std::ranges::max(input_.wanted) < 0) input_.wanted.clear();
  TD_RETURN_IF_ERROR(decoder_->Step(input_, stride, candidates_));
  absl::Span<const Candidate> rest = candidates_;
  for (Search& search : searches_) {
    const size_t count = static_cast<size_t>(search.beam.live()) * stride;
    search.beam.Advance(rest.first(count), stride, pool_);
    rest.remove_prefix(count);
  }
  return absl::OkStatus();
}

void SearchBatch::RemoveFinished() {
  const auto is_finished = [](const Search& search) {
    return !search.status.ok() || search.beam.live() == 0;
  };
  for (Search& search : searches_) {
    if (!is_finished(search)) continue;
    last_chance_ = false;
    load_ = load_ - search.task.load();
    for (const Slot slot : search.source_slots) pool_.Release(slot);
    std::vector<Hypothesis> best = search.beam.End(pool_);
    // Each search frees its memory in turn, as the last one's `done` may wake a
    // thread that needs as much again. What is left of it has no live path.
    Search ended = std::move(search);
    SearchTask& task = ended.task;
    if (!ended.status.ok()) {
      task.done(ended.status);
    } else if (best.empty()) {
      task.done(absl::InternalError(
          "the model's scores are not finite; its weights may have diverged"));
    } else if (task.follow_up && task.follow_up(best, task)) {
      waiting_.push_back(std::move(task));
    } else {
      task.done(std::move(best));
    }
  }
  std::erase_if(searches_, is_finished);
}

}  // namespace tokendrop
