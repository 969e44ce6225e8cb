// The model never sees a tag, so each must be placed in its translation:
//
//   source       You can <a>delete</a> your account.
//   translation  Sie können Ihr Konto löschen.
//
// Two clues find the words of a pair. Translated alone, "delete" gives
// "Löschen", which is spelt like "löschen". And with "delete" hidden from the
// model, "löschen" loses most of its probability (Li et al., 2019, call that
// the prediction difference). A lone code goes next to a word that both sides
// have, or else as far through the one as it was through the other.

#include "text/handling/arrangement.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "base/unicode.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

// A comma that the source has outside a pair stays outside. `edge` is the
// pair's first or last character there.
bool FitsEdge(std::string_view token, char32_t edge) {
  return !(IsLetterOrDigit(edge) || IsAmong(edge, U"\"“”")) ||
         !IsListed(token, ", . ; : ! ?");
}

// Where the source has "<b>Save</b>, and" and the model writes no comma, its
// "and" depends on the hidden words too. It is still no part of them.
bool FitsEnd(std::string_view token, std::string_view words) {
  constexpr std::string_view kConjunctions = "and or et ou und oder şi și sau";
  return FitsEdge(token, LastCharacter(words)) &&
         (!IsListed(token, kConjunctions) ||
          IsListed(Lowercase(WordAtEnd(words)), kConjunctions));
}

// A phrase as its runs of three bytes, which inflected and joined words share.
class Spelling {
 public:
  explicit Spelling(std::string_view text) {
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

// Finds where a point of the source lies in its translation.
class Landmarks {
 public:
  Landmarks(std::string_view source, absl::Span<const std::string> keys,
            absl::Span<const Written> tokens)
      : source_(source), words_(SplitTokens(source)), end_(keys.size()) {
    std::vector<std::string> own;
    own.reserve(words_.size());
    for (const std::string_view word : words_) own.push_back(Lowercase(word));
    for (const std::string& key : own) {
      // The mark that opens a quotation in English closes one in German.
      const bool is_unique = key != "“" && std::ranges::count(own, key) == 1 &&
                             std::ranges::count(keys, key) == 1;
      same_.push_back(is_unique ? std::ranges::find(keys, key) - keys.begin()
                                : -1);
    }
    for (size_t i = 0; i < keys.size(); ++i)
      offsets_.push_back(offsets_.back() + tokens[i].gap.size() +
                         keys[i].size());
    while (end_ > 0 && IsPunctuation(FirstCharacter(keys[end_ - 1]))) --end_;
  }

  // How many tokens come before the final punctuation.
  size_t end() const { return end_; }

  // How many come before the point `at` of the source.
  size_t Place(size_t at, bool leans_forward) const {
    const size_t next = std::ranges::lower_bound(words_, source_.data() + at,
                                                 {}, &std::string_view::data) -
                        words_.begin();
    if (next == 0) return 0;
    if (next == words_.size()) return offsets_.size() - 1;
    const ptrdiff_t before = same_[next - 1];
    const ptrdiff_t after = same_[next];
    if (after >= 0 && (leans_forward || before < 0)) return after;
    if (before >= 0) return before + 1;
    const size_t offset = at * offsets_.back() / source_.size();
    const auto nearest =
        std::ranges::min_element(offsets_, {}, [offset](size_t o) {
          return std::max(o, offset) - std::min(o, offset);
        });
    return std::min<size_t>(nearest - offsets_.begin(), end_);
  }

 private:
  std::string_view source_;
  std::vector<std::string_view> words_;
  std::vector<ptrdiff_t> same_;        // For each word, its token, or -1.
  std::vector<size_t> offsets_ = {0};  // Of each token, and of the end.
  size_t end_;
};

std::vector<std::string> KeysOf(absl::Span<const Written> tokens) {
  std::vector<std::string> keys;
  for (const Written& token : tokens) keys.push_back(Lowercase(token.word));
  return keys;
}

// Decides which tokens of one translation each mark goes before or around.
class Arranger {
 public:
  Arranger(const Reading& reading, absl::Span<const Written> tokens,
           absl::Span<const Clue> clues)
      : reading_(&reading),
        tokens_(tokens),
        keys_(KeysOf(tokens)),
        clues_(clues),
        landmarks_(reading.text, keys_, tokens) {}

  std::optional<Placed> Run(absl::Span<const Mark> marks, Window window,
                            std::string_view words) const {
    Placed placed = PlacePairs(marks, window, words);
    const size_t pairs = placed.size();
    size_t earliest = window.begin;
    for (const Mark& mark : marks) {
      if (std::ranges::count(placed, &mark, &Placed::value_type::second) > 0)
        continue;
      if (mark.needs_words > 0) return std::nullopt;
      // At an end of its pair, it stays there.
      const size_t begin = OffsetOf(words, reading_->text);
      const size_t place = mark.end >= begin + words.size() ? window.end
                           : mark.end <= begin              ? window.begin
                                                            : PlaceOf(mark);
      earliest = std::clamp(place, earliest, window.end);
      for (size_t i = 0; i < pairs; ++i) {
        const Window& pair = placed[i].first;
        if (pair.begin < earliest && earliest < pair.end) earliest = pair.end;
      }
      placed.emplace_back(Window{earliest, earliest}, &mark);
    }
    std::ranges::stable_sort(placed, {}, [](const auto& entry) {
      return std::pair(entry.first.begin, entry.first.end);
    });
    return placed;
  }

 private:
  std::string_view WordsOf(const Mark& mark) const {
    return reading_->Of(mark);
  }

  // What shows, or is a space, goes where the model has put a space.
  size_t PlaceOf(const Mark& mark) const {
    size_t place = landmarks_.Place(mark.end, mark.LeansForward());
    const bool needs_gap =
        !mark.space_before.empty() || !mark.space_after.empty() ||
        (mark.code != nullptr && mark.code->kind == Part::kSpace);
    while (needs_gap && place > 0 && place < landmarks_.end() &&
           tokens_[place].gap.empty() &&
           !IsWrittenWithoutSpaces(FirstCharacter(keys_[place])))
      ++place;
    return place;
  }

  // The surest takes its words first.
  Placed PlacePairs(absl::Span<const Mark> marks, Window window,
                    std::string_view words) const {
    std::vector<bool> taken(tokens_.size());
    Placed placed;
    for (const Mark& mark : marks) {
      if (mark.close == nullptr) continue;
      placed.emplace_back(
          WordsOf(mark) == words ? window : Find(mark, window, taken), &mark);
    }
    std::ranges::stable_sort(placed, std::greater(), [](const auto& entry) {
      return entry.first.score;
    });
    for (auto entry = placed.begin(); entry != placed.end(); ++entry) {
      auto& [place, mark] = *entry;
      if (std::count(taken.begin() + place.begin, taken.begin() + place.end,
                     true) > 0)
        place = Find(*mark, window, taken);
      if (place.begin == place.end && mark->needs_words > 0)
        place = TakeFromAnother(*mark, absl::MakeSpan(placed.data(), &*entry));
      std::fill(taken.begin() + place.begin, taken.begin() + place.end, true);
    }
    std::erase_if(placed, [](const auto& entry) {
      return entry.first.begin == entry.first.end;
    });
    return placed;
  }

  // One word of the pair that has the most, from the side that `mark` was on.
  Window TakeFromAnother(const Mark& mark,
                         absl::Span<Placed::value_type> others) const {
    const auto richest = std::ranges::max_element(
        others, {},
        [](const auto& entry) { return entry.first.end - entry.first.begin; });
    if (richest == others.end()) return {};
    Window& rich = richest->first;
    std::vector<size_t> gaps;
    for (size_t i = rich.begin + 1; i < rich.end; ++i) {
      if (!tokens_[i].gap.empty()) gaps.push_back(i);
    }
    if (gaps.empty()) return {};
    return mark.begin < richest->second->begin
               ? Window{std::exchange(rich.begin, gaps.front()), gaps.front()}
               : Window{gaps.back(), std::exchange(rich.end, gaps.back())};
  }

  // The free tokens of `window` that best match `pair`; none if all are taken.
  Window Find(const Mark& pair, Window window,
              const std::vector<bool>& taken) const {
    const std::string_view words = WordsOf(pair);
    Window best{window.begin, window.begin, -HUGE_VAL};
    if (words.empty()) return best;
    const std::optional<Window> sure =
        pair.has_all_words ? Window{0, landmarks_.end(), HUGE_VAL}
                           : FindVerbatim(words, tokens_);
    if (sure && window.begin <= sure->begin && sure->end <= window.end &&
        std::count(taken.begin() + sure->begin, taken.begin() + sure->end,
                   true) == 0)
      return *sure;
    const Clue* clue = pair.phrase < std::ssize(clues_) && pair.phrase >= 0
                           ? &clues_[pair.phrase]
                           : nullptr;
    const Spelling own(words);
    const Spelling translated(clue == nullptr ? words : clue->translation);
    const auto expected =
        static_cast<double>(landmarks_.Place(pair.begin, true));
    const std::vector<double> support = Support(words, clue);
    const double usual_size = kGrowth * own.size();
    const double longest = 2 * std::max(own.size(), translated.size());
    for (const Spelling* phrase : {&translated, &own}) {
      std::vector<double> explained;
      explained.reserve(keys_.size());
      for (const std::string& key : keys_)
        explained.push_back(phrase->Explains(key));
      for (size_t begin = window.begin; begin < window.end; ++begin) {
        const double away = std::abs(static_cast<double>(begin) - expected) /
                            static_cast<double>(keys_.size());
        double matched = 0;
        double supported = 0;
        double size = 0;
        int lacks = pair.needs_words;
        for (size_t end = begin;
             end < window.end && !taken[end] && (size <= longest || lacks > 0);
             ++end) {
          matched += explained[end];
          supported += support[end];
          size += static_cast<double>(keys_[end].size());
          lacks -= IsWordToken(keys_[end]) ? 1 : 0;
          const double likeness =
              2 * std::min(matched, phrase->size()) / (size + phrase->size());
          const double misfit =
              std::abs(size - usual_size) / (size + usual_size);
          const double score = likeness + supported - kCostOfDistance * away -
                               kCostOfMisfit * misfit;
          if (lacks <= 0 && score > best.score &&
              FitsEdge(keys_[begin], FirstCharacter(words)) &&
              FitsEnd(keys_[end], words))
            best = {begin, end + 1, score};
        }
      }
    }
    const size_t end =
        best.begin < best.end ? EndOfElision(best.end) : best.end;
    if (end <= window.end &&
        std::count(taken.begin() + best.end, taken.begin() + end, true) == 0)
      best.end = end;
    return best;
  }

  // `end`, or if that lies inside a word such as "d'accueil", the end of it.
  size_t EndOfElision(size_t end) const {
    for (size_t sign = std::max<size_t>(end, 2) - 1;
         sign <= end && sign + 1 < keys_.size(); ++sign) {
      if (IsListed(keys_[sign], "' ’") && tokens_[sign].gap.empty() &&
          tokens_[sign + 1].gap.empty() && tokens_[sign - 1].code == nullptr &&
          keys_[sign - 1].size() <= 2 && IsWordToken(keys_[sign + 1]))
        return sign + 2;
    }
    return end;
  }

  // What each token adds to the score of the pair around `words`. The later
  // words of a long phrase follow from its first, so their losses count for
  // less.
  std::vector<double> Support(std::string_view words, const Clue* clue) const {
    std::vector<double> support(keys_.size());
    if (clue == nullptr || clue->losses.size() < keys_.size()) return support;
    const double weight =
        std::min(1.0, 2 / static_cast<double>(SplitTokens(words).size()));
    for (size_t i = 0; i < support.size(); ++i) {
      const double loss = std::max(clue->losses[i], 0.0F);
      support[i] = (loss / (loss + kLargeLoss) - kLeastSupport) * weight;
    }
    return support;
  }

  // Chosen on phrases of Multi30k's and WMT's validation sets.
  static constexpr double kCostOfDistance = 0.3;
  static constexpr double kCostOfMisfit = 0.8;
  static constexpr double kGrowth = 1.15;
  static constexpr double kLargeLoss = 8;
  static constexpr double kLeastSupport = 0.3;

  const Reading* reading_;
  absl::Span<const Written> tokens_;
  std::vector<std::string> keys_;  // The tokens in lower case.
  absl::Span<const Clue> clues_;
  Landmarks landmarks_;
};

}  // namespace

bool IsWordToken(std::string_view token) {
  return IsLetterOrDigit(FirstCharacter(token));
}

std::optional<Window> FindVerbatim(std::string_view words,
                                   absl::Span<const Written> tokens) {
  const std::vector<std::string_view> own = SplitTokens(words);
  if (own.empty() || std::ranges::any_of(own, IsLower, FirstCharacter))
    return std::nullopt;
  const auto search = [&own](absl::Span<const Written> rest) {
    return std::ranges::search(rest, own, {}, &Written::word);
  };
  const auto found = search(tokens);
  const size_t begin = found.begin() - tokens.begin();
  if (found.empty() || !search(tokens.subspan(begin + 1)).empty())
    return std::nullopt;
  return Window{begin, begin + own.size(), HUGE_VAL};
}

Arrange ArrangerFor(const Reading& reading, absl::Span<const Written> tokens,
                    absl::Span<const Clue> clues) {
  return std::bind_front(&Arranger::Run, Arranger(reading, tokens, clues));
}

}  // namespace tokendrop
