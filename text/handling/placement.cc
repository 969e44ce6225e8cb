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

#include "text/handling/placement.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "base/unicode.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

constexpr size_t kMostPhrases = 16;

struct Window {
  size_t begin = 0;
  size_t end = 0;
  double score = 0;
};

bool IsWordToken(std::string_view token) {
  return IsLetterOrDigit(FirstCharacter(token));
}

// A comma that the source has outside a pair stays outside. `edge` is the
// pair's first or last character there.
bool FitsEdge(std::string_view token, char32_t edge) {
  return !IsLetterOrDigit(edge) || !IsListed(token, ", . ; : ! ?");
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
      const bool is_unique = std::ranges::count(own, key) == 1 &&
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

// Where `tokens` have `words` just once, if those are names and numbers, which
// are not translated.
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

}  // namespace

// Decides which tokens of one translation each mark goes before or around.
class Marks::Arranger {
 public:
  using Placed = std::vector<std::pair<Window, const Mark*>>;

  Arranger(const Marks& marks, absl::Span<const Written> tokens,
           absl::Span<const Clue> clues)
      : marks_(&marks),
        tokens_(tokens),
        keys_(KeysOf(tokens)),
        clues_(clues),
        landmarks_(marks.reading_->text, keys_, tokens) {}

  // In order. `marks` lie in `words`, which `window` translates. Null if no
  // word is left for a pair.
  std::optional<Placed> Arrange(absl::Span<const Mark> marks, Window window,
                                std::string_view words) const {
    Placed placed = PlacePairs(marks, window, words);
    const size_t pairs = placed.size();
    size_t earliest = window.begin;
    for (const Mark& mark : marks) {
      if (std::ranges::count(placed, &mark, &Placed::value_type::second) > 0)
        continue;
      if (mark.needs_words > 0) return std::nullopt;
      // At an end of its pair, it stays there.
      const size_t begin = OffsetOf(words, marks_->reading_->text);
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
    return marks_->reading_->Of(mark);
  }

  // What shows, or is a space, goes where the model has put a space.
  size_t PlaceOf(const Mark& mark) const {
    size_t place =
        landmarks_.Place(mark.end, mark.space_before && !mark.space_after);
    const bool needs_gap =
        mark.space_before || mark.space_after ||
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

  const Marks* marks_;
  absl::Span<const Written> tokens_;
  std::vector<std::string> keys_;  // The tokens in lower case.
  absl::Span<const Clue> clues_;
  Landmarks landmarks_;
};

// Writes the tokens of a translation with their gaps, and the marks among them.
class Marks::Writer {
 public:
  Writer(const Marks& marks, absl::Span<const Written> tokens,
         absl::Span<const Clue> clues)
      : reading_(marks.reading_), tokens_(tokens) {
    if (!marks.marks_.empty()) arranger_.emplace(marks, tokens, clues);
  }

  Pieces Take() && { return std::move(pieces_); }

  // False if a pair is left with no word.
  bool Write(absl::Span<const Mark> marks, Window window,
             std::string_view words) {
    const std::optional<Arranger::Placed> placed =
        marks.empty() ? Arranger::Placed()
                      : arranger_->Arrange(marks, window, words);
    if (!placed) return false;
    for (const auto& [place, mark] : *placed) {
      WriteTokensUpTo(place.begin);
      if (mark->close == nullptr) {
        WritePoint(*mark, next_ < window.end);
        continue;
      }
      if (place.begin < place.end) WriteGap();
      WriteCode(mark->code);
      if (!Write(mark->inside, place, reading_->Of(*mark))) return false;
      WriteCode(mark->close);
    }
    WriteTokensUpTo(window.end);
    return true;
  }

 private:
  void WriteText(std::string_view text) {
    pieces_.Write(text);
    if (!text.empty()) has_space_ = IsBlank(LastCharacter(text));
  }

  void WriteCode(const Code* code) {
    if (code == nullptr) return;
    pieces_.Copy(code->begin, code->end);
    has_space_ = false;
  }

  // That of the next token, once.
  void WriteGap() {
    if (std::exchange(gaps_, next_ + 1) <= next_) WriteText(tokens_[next_].gap);
  }

  void WriteTokensUpTo(size_t end) {
    for (; next_ < end; ++next_) {
      WriteGap();
      WriteCode(tokens_[next_].code);
      if (tokens_[next_].code == nullptr) WriteText(tokens_[next_].text);
    }
  }

  // It keeps the spaces that it had on each side.
  void WritePoint(const Mark& mark, bool token_follows) {
    if (mark.space_before && !mark.space_after && token_follows) WriteGap();
    if (mark.space_before && !has_space_ && next_ > 0) WriteText(" ");
    WriteCode(mark.code);
    if (!token_follows) return;
    const Written& token = tokens_[next_];
    if (mark.space_after && IsInWord(FirstCharacter(token.word)))
      WriteText(" ");
    if (has_space_ || (mark.code->kind == Part::kSpace && !mark.space_after))
      gaps_ = next_ + 1;
  }

  const Reading* reading_;
  absl::Span<const Written> tokens_;
  std::optional<Arranger> arranger_;
  Pieces pieces_;
  size_t next_ = 0;  // The first token that is not written yet.
  size_t gaps_ = 0;  // How many tokens have had their gap.
  bool has_space_ = false;
};

Marks::Marks(const Reading& reading, const Outline& outline)
    : reading_(&reading) {
  const std::string_view typed = outline.text();
  std::vector<Mark> open = {Mark()};  // The innermost pair is last.
  for (const Reading::Anchor& anchor : reading.anchors) {
    const Code& code = *anchor.code;
    if (code.IsVariable()) continue;
    Mark mark{.code = &code,
              .begin = anchor.begin,
              .end = anchor.end,
              .space_before = code.begin > 0 && typed[code.begin - 1] == ' ',
              .space_after = typed.substr(code.end).starts_with(' ')};
    const Code* partner = &outline.codes[code.partner];
    if (code.kind == Part::kOpen && partner <= reading.anchors.back().code) {
      open.push_back(std::move(mark));
      continue;
    }
    if (code.kind == Part::kClose && partner == open.back().code) {
      mark = std::move(open.back());
      open.pop_back();
      mark.close = &code;
      mark.end = anchor.end;
      FindWords(mark, open.back());
    } else if (code.kind == Part::kAttached && !mark.space_before) {
      const std::string_view word =
          WordAtEnd(std::string_view(reading.text).substr(0, mark.end));
      Mark pair{
          .close = &code, .begin = mark.end - word.size(), .end = mark.end};
      FindWords(pair, open.back());
      pair.needs_words = 0;
      if (pair.begin < pair.end) mark = std::move(pair);
    }
    open.back().inside.push_back(std::move(mark));
  }
  marks_ = std::move(open[0].inside);
}

void Marks::FindWords(Mark& pair, const Mark& parent) const {
  const std::string_view text = reading_->text;
  const std::string_view words = TrimBlank(reading_->Of(pair));
  size_t begin = OffsetOf(words, text);
  size_t end = begin + words.size();
  // A pair inside a word takes the whole word, unless another has done so.
  const size_t floor =
      parent.inside.empty() || parent.inside.back().close == nullptr
          ? 0
          : parent.inside.back().end;
  if (IsInWord(FirstCharacter(words)))
    begin -= WordAtEnd(text.substr(0, begin)).size();
  if (IsInWord(LastCharacter(words)))
    end += WordAtStart(text.substr(end)).size();
  pair.begin = std::max(begin, floor);
  pair.end = std::max(end, pair.begin);
  const auto has_word = [](std::string_view part) {
    return std::ranges::any_of(SplitTokens(part), IsWordToken);
  };
  for (const Mark& inner : pair.inside) pair.needs_words += inner.needs_words;
  if (pair.needs_words == 0 && begin >= floor && has_word(words) &&
      (end - begin == words.size() || parent.code == nullptr))
    pair.needs_words = 1;
  pair.has_all_words =
      pair.needs_words > 0 && begin == 0 && !has_word(text.substr(end)) &&
      IsWordToken(text.substr(StartOfCharacter(text, end - 1)));
}

std::vector<Marks::Phrase> Marks::ChoosePhrases(
    absl::Span<const Written> tokens) {
  std::vector<Phrase> phrases;
  for (std::vector<std::vector<Mark>*> pending = {&marks_}; !pending.empty();) {
    std::vector<Mark>& marks = *pending.back();
    pending.pop_back();
    for (Mark& mark : marks) {
      pending.push_back(&mark.inside);
      const std::string_view words = reading_->Of(mark);
      if (words.size() < 2 || !HasLetter(words) || mark.has_all_words ||
          phrases.size() == kMostPhrases || FindVerbatim(words, tokens))
        continue;
      mark.phrase = static_cast<int>(phrases.size());
      phrases.push_back({mark.begin, mark.end});
    }
  }
  return phrases;
}

std::optional<Pieces> Marks::Place(absl::Span<const Written> tokens,
                                   absl::Span<const Clue> clues) const {
  Writer writer(*this, tokens, clues);
  if (!writer.Write(marks_, {0, tokens.size()}, reading_->text))
    return std::nullopt;
  return std::move(writer).Take();
}

}  // namespace tokendrop
