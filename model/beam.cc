#include "model/beam.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

namespace tokendrop {

Beam::Beam(int width, int max_length, const SpecialIds& special)
    : width_(width), max_length_(max_length), special_(special) {}

void Beam::AppendRows(absl::Span<const Slot> slots, StepInput& input) {
  for (int row = 0; row < live(); ++row) {
    Path& path = live_[row];
    path.slots.push_back(slots[row]);
    input.ids.push_back(path.ids.empty() ? kZeroVector : path.ids.back());
    input.positions.push_back(length_);
    input.slots.push_back(slots[row]);
    input.history.Add(1, path.slots);
  }
}

void Beam::RankExtensions(absl::Span<const Candidate> candidates, int stride) {
  extensions_.clear();
  for (int row = 0; row < live(); ++row) {
    const Path& path = live_[row];
    for (const Candidate& candidate : candidates.subspan(
             static_cast<size_t>(row) * stride, candidates_needed())) {
      if (!std::isfinite(candidate.log_probability)) continue;
      // The empty translation is short and so often likely, but never right.
      if (candidate.id == special_.end && !path.has_text) continue;
      extensions_.push_back(
          {.log_probability = path.log_probability + candidate.log_probability,
           .row = row,
           .id = candidate.id});
    }
  }
  // Ties are broken fully, so that the result does not depend on the sort.
  std::ranges::sort(extensions_, [](const Extension& a, const Extension& b) {
    return std::tie(b.log_probability, a.row, a.id) <
           std::tie(a.log_probability, b.row, b.id);
  });
}

void Beam::Finish(const Extension& extension) {
  Hypothesis hypothesis{.ids = live_[extension.row].ids,
                        .log_probability = extension.log_probability,
                        .ended = extension.id == special_.end};
  if (!hypothesis.ended) hypothesis.ids.push_back(extension.id);
  if (finished_++ == 0 || hypothesis.score() > best_.score()) {
    best_ = std::move(hypothesis);
  }
}

void Beam::Advance(absl::Span<const Candidate> candidates, int stride) {
  RankExtensions(candidates, stride);
  const bool last_step = ++length_ == max_length_;
  next_.resize(width_);
  int kept = 0;
  for (int rank = 0; rank < std::ssize(extensions_) && kept < width_; ++rank) {
    const Extension& extension = extensions_[rank];
    if (extension.id == special_.end || last_step) {
      if (rank < width_) Finish(extension);
      continue;
    }
    Path& path = next_[kept++];
    path = live_[extension.row];
    path.ids.push_back(extension.id);
    path.log_probability = extension.log_probability;
    path.has_text = path.has_text || extension.id != special_.space;
  }
  next_.resize(finished_ >= width_ ? 0 : kept);
  std::swap(live_, next_);
}

}  // namespace tokendrop
