#include "model/search/beam.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

namespace tokendrop {

Slot SlotPool::Take() {
  if (free_.empty()) {
    // So that Release never allocates.
    if (std::cmp_equal(free_.capacity(), made_))
      free_.reserve(2 * made_ + 1024);
    return made_++;
  }
  const Slot slot = free_.back();
  free_.pop_back();
  return slot;
}

Beam::Beam(const BeamOptions& options, const SearchTokens& tokens)
    : options_(options),
      tokens_(tokens),
      best_(options.search.n_best),
      live_(options.search.beam),
      next_(options.search.beam) {
  for (Hypothesis& hypothesis : best_)
    hypothesis.ids.reserve(options.search.max_length);
  for (std::vector<Path>* paths : {&live_, &next_}) {
    for (Path& path : *paths) {
      path.ids.reserve(options.search.max_length);
      path.slots.reserve(options.search.max_length);
    }
  }
  extensions_.reserve(options.search.beam * candidates_needed());
  forced_scores_.reserve(options.forced.size());
}

TokenId Beam::Wanted(const Path& path) const {
  if (!options_.forced.empty()) return options_.forced[forced_scores_.size()];
  return path.progress.Wanted(options_.phrases,
                              path.progress.Waiting(options_.in_order));
}

void Beam::AppendBans(const Path& path, Sequences& banned) const {
  const TokenId wanted = Wanted(path);
  for (const TokenId id : tokens_.special.Banned()) {
    if (id >= 0) banned.ids.push_back(id);
  }
  // Whatever once followed the path's last n - 1 pieces may not do so again.
  const int context = options_.search.no_repeat_ngram - 1;
  for (int i = context; context >= 0 && i < length_; ++i) {
    if (path.ids[i] != wanted &&
        std::equal(path.ids.end() - context, path.ids.end(),
                   path.ids.begin() + i - context)) {
      banned.ids.push_back(path.ids[i]);
    }
  }
  const auto bar = [&](const std::vector<TokenId>& phrase) {
    if (phrase.back() != wanted && phrase.size() <= path.ids.size() + 1 &&
        std::equal(phrase.rbegin() + 1, phrase.rend(), path.ids.rbegin()))
      banned.ids.push_back(phrase.back());
  };
  for (const std::vector<TokenId>& phrase : options_.barred) bar(phrase);
  // Nor may a phrase be finished whose turn has passed, or has not come.
  const PhraseSet waiting = path.progress.Waiting(options_.in_order);
  for (size_t i = 0; i < options_.phrases.size(); ++i) {
    if (waiting[i] || (options_.only_once[i] && path.progress.IsMet(i)))
      bar(options_.phrases[i]);
  }
  std::sort(banned.ids.begin() + banned.offsets.back(), banned.ids.end());
  banned.Add({});
}

void Beam::AppendRows(SlotPool& pool, StepInput& input) {
  for (Path& path : absl::MakeSpan(live_).first(live())) {
    path.slots.push_back(pool.Take());
    input.ids.push_back(path.ids.empty() ? tokens_.start : path.ids.back());
    input.positions.push_back(length_);
    input.slots.push_back(path.slots.back());
    input.history.Add(1, path.slots);
    AppendBans(path, input.banned);
    input.wanted.push_back(Wanted(path));
  }
}

void Beam::AddExtensions(int row, absl::Span<const Candidate> candidates) {
  const Path& path = live_[row];
  const Phrases& phrases = options_.phrases;
  const auto add = [&](const Candidate& candidate) {
    if (!std::isfinite(candidate.log_probability)) return;
    // The empty translation is short and so often likely, but never right.
    if (candidate.id == tokens_.special.end &&
        !(path.has_text && path.progress.Complete(phrases))) {
      return;
    }
    const bool spoils_phrase = path.progress.JustMet() &&
                               options_.continues_word &&
                               options_.continues_word(candidate.id);
    const PhraseProgress before =
        spoils_phrase ? path.progress.WithoutLast(phrases) : path.progress;
    extensions_.push_back(
        {.log_probability = path.log_probability + candidate.log_probability,
         .row = row,
         .id = candidate.id,
         .progress = before.After(candidate.id, phrases)});
  };
  const TokenId wanted = Wanted(path);
  if (wanted >= 0) add(candidates.back());
  if (!options_.forced.empty()) {
    forced_scores_.push_back(candidates.back().log_probability);
    return;
  }
  for (const Candidate& candidate :
       candidates.first(candidates_needed() - (wanted >= 0 ? 1 : 0))) {
    if (candidate.id != wanted) add(candidate);
  }
}

// The best of each degree of progress comes first, then the second best of
// each.
void Beam::InterleaveByProgress() {
  for (auto next = extensions_.begin(); next != extensions_.end(); ++next) {
    const int pieces = next->progress.pieces();
    const auto better = std::find_if(
        std::make_reverse_iterator(next), extensions_.rend(),
        [pieces](const Extension& e) { return e.progress.pieces() == pieces; });
    next->place = better == extensions_.rend() ? 0 : better->place + 1;
  }
  // The likeliest of all keeps a place, so that a phrase can wait
  // until the sentence comes to it.
  if (!extensions_.empty()) extensions_[0].place = -1;
  std::ranges::sort(extensions_, {}, [](const Extension& e) {
    return std::pair(e.place, -e.progress.pieces());
  });
}

void Beam::RankExtensions(absl::Span<const Candidate> candidates, int stride) {
  extensions_.clear();
  if (length_ == 0 && options_.first >= 0) {
    extensions_.push_back(
        {.log_probability = 0, .row = 0, .id = options_.first});
    return;
  }
  for (int row = 0; row < live(); ++row) {
    AddExtensions(
        row, candidates.subspan(static_cast<size_t>(row) * stride, stride));
  }
  // Ties are broken fully, so that the result does not depend on the sort.
  std::ranges::sort(extensions_, [](const Extension& a, const Extension& b) {
    return std::tie(b.log_probability, a.row, a.id) <
           std::tie(a.log_probability, b.row, b.id);
  });
  if (!options_.phrases.empty()) {
    InterleaveByProgress();
  } else if (options_.search.beam_margin > 0 && !extensions_.empty()) {
    DropStragglers();
  }
}

void Beam::DropStragglers() {
  const float least =
      std::max(extensions_[0].log_probability, likeliest_finished_) -
      static_cast<float>(options_.search.beam_margin);
  std::erase_if(extensions_, [least](const Extension& extension) {
    return extension.log_probability < least;
  });
}

void Beam::Finish(const Extension& extension) {
  const float score =
      extension.log_probability /
      std::pow(static_cast<float>(length_),
               static_cast<float>(options_.search.length_penalty));
  const bool full = finished_ >= options_.search.n_best;
  int place = full ? options_.search.n_best - 1 : finished_;
  ++finished_;
  likeliest_finished_ =
      std::max(likeliest_finished_, extension.log_probability);
  if (full && score <= best_[place].score) return;
  Hypothesis& hypothesis = best_[place];
  hypothesis.ids = live_[extension.row].ids;
  hypothesis.score = score;
  hypothesis.ended = extension.id == tokens_.special.end;
  if (!hypothesis.ended) hypothesis.ids.push_back(extension.id);
  if (options_.first >= 0) hypothesis.ids.erase(hypothesis.ids.begin());
  for (; place > 0 && score > best_[place - 1].score; --place) {
    std::swap(best_[place], best_[place - 1]);
  }
}

// Paths share their first slots, so each gives back only its own last ones.
void Beam::ReleaseDeadEnds(SlotPool& pool) {
  const auto paths = absl::MakeSpan(live_).first(live());
  for (Path& path : paths) {
    const auto shares_last = [&path](const Path& other) {
      const size_t last = path.slots.size() - 1;
      return &other != &path && last < other.slots.size() &&
             other.slots[last] == path.slots[last];
    };
    while (!path.continued && !path.slots.empty() &&
           std::ranges::none_of(paths, shares_last)) {
      pool.Release(path.slots.back());
      path.slots.pop_back();
    }
    if (!path.continued) path.slots.clear();
  }
}

void Beam::Advance(absl::Span<const Candidate> candidates, int stride,
                   SlotPool& pool) {
  RankExtensions(candidates, stride);
  const int width = options_.search.beam;
  const bool last_step = ++length_ == options_.search.max_length;
  int kept = 0;
  for (int rank = 0; rank < std::ssize(extensions_) && kept < width; ++rank) {
    const Extension& extension = extensions_[rank];
    if (extension.id == tokens_.special.end || last_step) {
      if (rank < width) Finish(extension);
      continue;
    }
    Path& path = next_[kept++];
    path = live_[extension.row];
    path.ids.push_back(extension.id);
    path.log_probability = extension.log_probability;
    path.progress = extension.progress;
    path.has_text = path.has_text || (extension.id != tokens_.special.space &&
                                      extension.id != options_.first);
    path.continued = false;
    live_[extension.row].continued = true;
  }
  if (finished_ >= width) {
    kept = 0;
    for (Path& path : live_) path.continued = false;
  }
  ReleaseDeadEnds(pool);
  live_count_ = kept;
  std::swap(live_, next_);
}

std::vector<Hypothesis> Beam::End(SlotPool& pool) {
  ReleaseDeadEnds(pool);
  live_count_ = 0;
  live_.clear();
  next_.clear();
  best_.resize(std::min(finished_, options_.search.n_best));
  if (!best_.empty() && !options_.forced.empty())
    best_[0].forced_scores = std::move(forced_scores_);
  return std::move(best_);
}

}  // namespace tokendrop
