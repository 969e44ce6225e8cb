#include "text/handling/placement.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "base/unicode.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

struct Window {
  size_t begin = 0;
  size_t end = 0;
  double score = 0;
};

// A phrase as its runs of three bytes, which inflected and joined words share.
class Phrase {
 public:
  explicit Phrase(std::string_view text) {
    const std::string lower = Lowercase(text);
    for (const std::string_view token : SplitTokens(lower)) {
      size_ += static_cast<double>(token.size());
      ForEachRun(token, [this](std::string_view run) { runs_.emplace(run); });
    }
  }

  double size() const { return size_; }

  // How many bytes of `token` the phrase explains.
  double Explains(std::string_view token) const {
    double count = 0;
    ForEachRun(token, [&](std::string_view run) {
      count += runs_.contains(run) ? 1 : 0;
    });
    return count;
  }

 private:
  template <typename Visit>
  static void ForEachRun(std::string_view token, Visit visit) {
    const std::string padded = absl::StrCat(" ", token, " ");
    for (size_t i = 0; i < token.size(); ++i)
      visit(std::string_view(padded).substr(i, 3));
  }

  absl::flat_hash_set<std::string> runs_;
  double size_ = 0;
};

class Placer {
 public:
  Placer(std::string_view source, absl::Span<const Piece> pieces,
         absl::Span<const std::string> phrases)
      : source_(source),
        pieces_(pieces),
        phrases_(phrases),
        landmarks_(source, pieces) {}

  // The pieces of `window`, which translate `words`, with `marks` among them.
  std::string Write(absl::Span<const Mark> marks, Window window,
                    std::string_view words) const {
    std::string text;
    size_t next = window.begin;
    bool gap_written = true;  // That of piece `next`.
    const auto write_gap = [&] {
      if (!std::exchange(gap_written, true) && next < window.end)
        text += pieces_[next].gap;
    };
    const auto write_to = [&](size_t end) {
      for (; next < end; gap_written = false) {
        write_gap();
        text += pieces_[next++].text;
      }
    };
    for (const auto& [place, mark] : Arrange(marks, window, words)) {
      write_to(place.begin);
      if (!mark->close.empty()) {
        if (place.end > place.begin) write_gap();
        absl::StrAppend(&text, mark->text,
                        Write(mark->inside, place, WordsOf(*mark)),
                        mark->close);
        gap_written = gap_written && place.end == next;
        next = place.end;
        continue;
      }
      const bool before_word =
          next < window.end && IsInWord(FirstCharacter(pieces_[next].key));
      if (mark->space_before && !mark->space_after) write_gap();
      if (mark->space_before && !text.empty() && !text.ends_with(' '))
        text += ' ';
      text += mark->text;
      if (mark->space_after && before_word) text += ' ';
      gap_written = gap_written || mark->is_space || text.ends_with(' ');
    }
    write_to(window.end);
    return text;
  }

 private:
  using Placed = std::vector<std::pair<Window, const Mark*>>;

  std::string_view WordsOf(const Mark& pair) const {
    return TrimBlank(
        source_.substr(std::min(pair.at, source_.size()), pair.end - pair.at));
  }

  // Pairs take their words first, the surest first. Points keep their order.
  Placed Arrange(absl::Span<const Mark> marks, Window window,
                 std::string_view words) const {
    std::vector<bool> taken(pieces_.size());
    Placed placed;
    for (const Mark& mark : marks) {
      if (!mark.close.empty())
        placed.emplace_back(
            WordsOf(mark) == words ? window : Find(mark, window, taken), &mark);
    }
    std::ranges::stable_sort(placed, std::greater(), [](const auto& entry) {
      return entry.first.score;
    });
    for (auto& [place, mark] : placed) {
      const auto first = taken.begin() + static_cast<ptrdiff_t>(place.begin);
      const auto size = static_cast<ptrdiff_t>(place.end - place.begin);
      if (std::count(first, first + size, true) > 0)
        place = Find(*mark, window, taken);
      std::fill_n(taken.begin() + static_cast<ptrdiff_t>(place.begin),
                  place.end - place.begin, true);
    }
    std::erase_if(placed, [](const auto& entry) {
      return entry.first.begin == entry.first.end;
    });
    const Placed pairs = placed;
    size_t earliest = window.begin;
    for (const Mark& mark : marks) {
      if (std::ranges::count(pairs, &mark, &Placed::value_type::second) > 0)
        continue;
      earliest = std::clamp(
          landmarks_.Place(mark.at, mark.space_before && !mark.space_after),
          earliest, window.end);
      for (const auto& [place, pair] : pairs) {
        if (place.begin < earliest && earliest < place.end)
          earliest = place.end;
      }
      placed.emplace_back(Window{earliest, earliest}, &mark);
    }
    std::ranges::stable_sort(placed, {}, [](const auto& entry) {
      return std::pair(entry.first.begin, entry.first.end);
    });
    return placed;
  }

  // The free pieces of `window` that best match `pair`; none if all are taken.
  Window Find(const Mark& pair, Window window,
              const std::vector<bool>& taken) const {
    Window best{window.begin, window.begin, -HUGE_VAL};
    const std::string_view words = WordsOf(pair);
    if (words.empty()) return best;
    const Phrase own(words);
    const Phrase translated(pair.phrase < 0 ? words : phrases_[pair.phrase]);
    const auto expected = static_cast<double>(landmarks_.Place(pair.at, true));
    const std::vector<double> support = Support(pair, window);
    const double usual_size = kGrowth * own.size();
    const double longest = 2 * std::max(own.size(), translated.size());
    for (const Phrase* phrase : {&translated, &own}) {
      std::vector<double> explained;
      for (size_t i = window.begin; i < window.end; ++i)
        explained.push_back(phrase->Explains(pieces_[i].key));
      for (size_t begin = window.begin; begin < window.end; ++begin) {
        const double away = std::abs(static_cast<double>(begin) - expected) /
                            static_cast<double>(pieces_.size());
        double matched = 0;
        double supported = 0;
        double size = 0;
        for (size_t end = begin;
             end < window.end && !taken[end] && size <= longest; ++end) {
          matched += explained[end - window.begin];
          supported += support[end - window.begin];
          size += static_cast<double>(pieces_[end].key.size());
          const double likeness =
              2 * std::min(matched, phrase->size()) / (size + phrase->size());
          const double misfit =
              std::abs(size - usual_size) / (size + usual_size);
          const double score = likeness + supported - kCostOfDistance * away -
                               kCostOfMisfit * misfit;
          if (score > best.score) best = {begin, end + 1, score};
        }
      }
    }
    return best;
  }

  // What each piece of `window` adds to the score of `pair`. The later words of
  // a long phrase follow from its first, so their reliance counts for less.
  std::vector<double> Support(const Mark& pair, Window window) const {
    const auto words = static_cast<double>(SplitTokens(WordsOf(pair)).size());
    std::vector<double> support(window.end - window.begin);
    for (size_t i = 0; i < support.size() && pair.phrase >= 0; ++i) {
      const std::vector<float>& reliance = pieces_[window.begin + i].reliance;
      if (reliance.empty()) continue;
      const double loss = std::max(reliance[pair.phrase], 0.0F);
      support[i] = (loss / (loss + kLargeLoss) - kLeastSupport) *
                   std::min(1.0, 2 / words);
    }
    return support;
  }

  // Chosen on phrases of Multi30k's and WMT's validation sets.
  static constexpr double kCostOfDistance = 0.3;
  static constexpr double kCostOfMisfit = 0.8;
  static constexpr double kGrowth = 1.15;
  static constexpr double kLargeLoss = 8;
  static constexpr double kLeastSupport = 0.3;

  std::string_view source_;
  absl::Span<const Piece> pieces_;
  absl::Span<const std::string> phrases_;
  Landmarks landmarks_;
};

}  // namespace

Landmarks::Landmarks(std::string_view source, absl::Span<const Piece> pieces)
    : source_(source),
      tokens_(SplitTokens(source)),
      offsets_{0},
      last_place_(pieces.size()) {
  struct Uses {
    int in_source = 0;
    int in_translation = 0;
    int piece = -1;
  };
  absl::flat_hash_map<std::string, Uses> uses;
  for (const std::string_view token : tokens_)
    ++uses[Lowercase(token)].in_source;
  for (int i = 0; i < std::ssize(pieces); ++i) {
    Uses& use = uses[pieces[i].key];
    ++use.in_translation;
    use.piece = i;
    offsets_.push_back(offsets_.back() + pieces[i].gap.size() +
                       pieces[i].key.size());
  }
  for (const std::string_view token : tokens_) {
    const Uses& use = uses[Lowercase(token)];
    same_.push_back(use.in_source == 1 && use.in_translation == 1 ? use.piece
                                                                  : -1);
  }
  while (last_place_ > 0 &&
         IsPunctuation(FirstCharacter(pieces[last_place_ - 1].key)))
    --last_place_;
}

size_t Landmarks::Place(size_t at, bool leans_forward) const {
  const size_t next = std::ranges::lower_bound(tokens_, source_.data() + at, {},
                                               &std::string_view::data) -
                      tokens_.begin();
  if (next == 0) return 0;
  if (next == tokens_.size()) return offsets_.size() - 1;
  const int before = same_[next - 1];
  const int after = same_[next];
  if (after >= 0 && (leans_forward || before < 0)) return after;
  if (before >= 0) return before + 1;
  const size_t offset = at * offsets_.back() / source_.size();
  const auto nearest = std::ranges::min_element(
      offsets_, {},
      [offset](size_t o) { return std::max(o, offset) - std::min(o, offset); });
  return std::min<size_t>(nearest - offsets_.begin(), last_place_);
}

std::string PlaceMarks(std::string_view source, absl::Span<const Piece> pieces,
                       absl::Span<const Mark> marks,
                       absl::Span<const std::string> phrases) {
  return Placer(source, pieces, phrases)
      .Write(marks, {0, pieces.size()}, source);
}

}  // namespace tokendrop
