#include "model/search/search_batch.h"

#include <algorithm>
#include <utility>

#include "base/status.h"

namespace tokendrop {

SearchBatch::SearchBatch(DecoderFactory new_decoder, const SearchTokens& tokens,
                         const BatchLimits& limits)
    : new_decoder_(std::move(new_decoder)), tokens_(tokens), limits_(limits) {}

bool SearchBatch::Fits(const SearchLoad& load) const {
  if (sentences_.empty()) return true;
  const bool starts_group =
      limits_.admit_in_groups && !sentences_.back().source_slots.empty();
  return (load_ + load).Within(most_) &&
         (!starts_group || (load_ + most_ / 8).Within(most_));
}

void SearchBatch::Add(SearchTask task) {
  if (empty()) most_ = limits_.most;
  Start(std::move(task));
}

void SearchBatch::Start(SearchTask task) {
  load_ = load_ + task.load();
  Beam beam(task.beam, tokens_);
  sentences_.push_back({.task = std::move(task), .beam = std::move(beam)});
}

int SearchBatch::Step() {
  for (; !waiting_.empty() && Fits(waiting_[0].load()); waiting_.pop_front())
    Start(std::move(waiting_[0]));
  for (Sentence& sentence : sentences_) {
    if (sentence.task.check) sentence.status = sentence.task.check();
  }
  RemoveFinished();
  if (sentences_.empty()) return 0;

  if (decoder_ == nullptr) decoder_ = new_decoder_();
  absl::Status status = EncodeNewcomers();
  if (status.ok()) status = Extend();
  if (!status.ok()) decoder_ = nullptr;
  if (absl::IsResourceExhausted(status) && !last_chance_) {
    StartAgainWithHalf();
    return 0;
  }
  for (Sentence& sentence : sentences_) sentence.status = status;
  RemoveFinished();
  return static_cast<int>(input_.ids.size());
}

void SearchBatch::StartAgainWithHalf() {
  last_chance_ = sentences_.size() == 1;
  most_ = std::exchange(load_, {}) / 2;
  for (; !sentences_.empty(); sentences_.pop_back())
    waiting_.push_front(std::move(sentences_.back().task));
  pool_ = {};
}

absl::Status SearchBatch::EncodeNewcomers() {
  if (!sentences_.back().source_slots.empty()) return absl::OkStatus();
  Sequences sources;
  std::vector<Slot> slots;
  for (Sentence& sentence : sentences_) {
    std::vector<Slot>& own = sentence.source_slots;
    if (!own.empty()) continue;
    const std::vector<TokenId>& source = sentence.task.source;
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
  for (Sentence& sentence : sentences_) {
    Beam& beam = sentence.beam;
    beam.AppendRows(pool_, input_);
    input_.source.Add(beam.live(), sentence.source_slots);
    stride = std::max(stride, beam.candidates_needed());
  }
  if (std::ranges::max(input_.wanted) < 0) input_.wanted.clear();
  TD_RETURN_IF_ERROR(decoder_->Step(input_, stride, candidates_));
  absl::Span<const Candidate> rest = candidates_;
  for (Sentence& sentence : sentences_) {
    const size_t count = static_cast<size_t>(sentence.beam.live()) * stride;
    sentence.beam.Advance(rest.first(count), stride, pool_);
    rest.remove_prefix(count);
  }
  return absl::OkStatus();
}

void SearchBatch::GoOn(SearchTask task, std::vector<Hypothesis> best) {
  if (!task.beam.forced.empty()) {
    task.found[0].rescored.push_back(std::move(best[0].rescored[0]));
  } else if (task.found.empty() || best[0].ended || !task.found[0].ended) {
    task.found = std::move(best);
  }
  const Hypothesis& chosen = task.found[0];
  const auto revise = std::exchange(task.revise, nullptr);
  if (!revise || !revise(chosen, task)) {
    if (chosen.rescored.size() == task.rescore_under.size() ||
        chosen.ids.empty()) {
      task.done(std::move(task.found));
      return;
    }
    const TokenId first = task.beam.first;
    task.source = task.rescore_under[chosen.rescored.size()];
    const int length =
        static_cast<int>(chosen.ids.size()) + (first < 0 ? 0 : 1);
    task.beam = {.search = {.beam = 1, .max_length = length},
                 .first = first,
                 .forced = chosen.ids};
  }
  waiting_.push_back(std::move(task));
}

void SearchBatch::RemoveFinished() {
  const auto is_finished = [](const Sentence& sentence) {
    return !sentence.status.ok() || sentence.beam.live() == 0;
  };
  for (Sentence& sentence : sentences_) {
    if (!is_finished(sentence)) continue;
    last_chance_ = false;
    load_ = load_ - sentence.task.load();
    for (const Slot slot : sentence.source_slots) pool_.Release(slot);
    std::vector<Hypothesis> best = sentence.beam.End(pool_);
    if (!sentence.status.ok()) {
      sentence.task.done(sentence.status);
    } else if (best.empty()) {
      sentence.task.done(absl::InternalError(
          "the model's scores are not finite; its weights may have diverged"));
    } else {
      GoOn(std::move(sentence.task), std::move(best));
    }
  }
  std::erase_if(sentences_, is_finished);
}

}  // namespace tokendrop
