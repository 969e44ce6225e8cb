#include "text/noise/noise.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/log/absl_check.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/names.h"
#include "base/random.h"
#include "base/segmentation.h"
#include "base/unicode.h"
#include "text/noise/codes.h"
#include "text/noise/misspelling.h"
#include "text/noise/units.h"
#include "text/spans.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

constexpr std::array<std::string_view, 12> kEmoji = {
    "😂", "😭", "❤️", "👍", "🙏", "😊", "🔥", "🤔", "😅", ":)", ":(", ":D"};

// A line whose words can be changed one by one. Each way to change them draws
// random numbers of its own for each word.
class Line {
 public:
  Line(const TextUnits& clean, const NoiseKey& key,
       absl::Span<const Span> codes)
      : clean_(&clean), key_(key) {
    std::vector<Span> spans = FindSpans(clean.text);
    spans.insert(spans.end(), codes.begin(), codes.end());
    JoinOverlapping(spans);
    auto span = spans.begin();
    size_t end = 0;
    for (size_t i = 0; i < clean.units.size(); ++i) {
      const size_t begin = clean.units[i].begin;
      while (span != spans.end() && span->end <= begin) ++span;
      const bool in_span =
          span != spans.end() && span->begin < begin + clean.units[i].size;
      words_.push_back({.gap = clean.text.substr(end, begin - end),
                        .text = std::string(clean[i]),
                        .spared = in_span || clean[i] == kUnknownWord});
      words_[i].follows_span =
          i > 0 && begin == end &&
          (words_[i - 1].spared || words_[i - 1].follows_span);
      end = begin + clean.units[i].size;
    }
    tail_ = clean.text.substr(end);
  }

  // Calls `change(word's place, random)` for each word that is hit.
  template <typename Change>
  void Hit(double rate, Change change) {
    ++pass_;
    for (size_t i = 0; i < words_.size(); ++i) {
      Random random =
          Random::For({key_.seed, key_.sentence, key_.variant, i, pass_});
      if (random.Uniform() < rate && !words_[i].spared &&
          !words_[i].text.empty())
        change(i, random);
    }
  }

  // Gives each word that is hit the spelling `respell(word, random)`.
  template <typename Respell>
  void Rewrite(double rate, Respell respell) {
    Hit(rate, [&](size_t i, Random& random) {
      words_[i].text = respell(words_[i].text, random);
    });
  }

  void ChangeCase(std::string (*recase)(std::string_view)) {
    Rewrite(
        1, [recase](const std::string& word, Random&) { return recase(word); });
  }

  // Removes marks for which `is_wanted` holds. "3.5" keeps its point.
  template <typename Wanted>
  void RemoveMarks(double rate, Wanted is_wanted) {
    Hit(rate, [&](size_t i, Random&) {
      std::u32string characters = ToUtf32(words_[i].text);
      const bool is_word = IsLetterOrDigit(characters[0]);
      std::erase_if(characters, [&](char32_t c) {
        return IsPunctuation(c) && (!is_word || c == '\'' || c == U'’') &&
               is_wanted(c, i + 1 == words_.size());
      });
      words_[i].text = ToUtf8(characters);
    });
  }

  void Elongate(double rate) {
    Rewrite(rate, [](const std::string& word, Random& random) {
      std::vector<std::string_view> letters = SplitCharacters(word);
      if (!HasLetter(word) && !IsListed(word, "! ? .")) return word;
      // Mostly the last vowel or the last letter.
      const auto vowel = std::find_if(
          letters.rbegin(), letters.rend(), [](std::string_view c) {
            return IsListed(c, "a e i o u A E I O U");
          });
      const auto at = vowel != letters.rend() && random.Below(2) == 0
                          ? vowel.base() - 1
                          : letters.end() - 1;
      const std::string_view letter = *at;
      if (HasLetter(letter) == HasLetter(word))
        letters.insert(at, 2 + random.Below(3), letter);
      return absl::StrJoin(letters, "");
    });
  }

  void ChangeSpacing(double rate) {
    Hit(rate, [&](size_t i, Random& random) {
      std::vector<std::string_view> letters = SplitCharacters(words_[i].text);
      const bool can_join = i + 1 < words_.size() && !words_[i + 1].spared &&
                            words_[i + 1].gap == " " && !words_[i].follows_span;
      const bool can_split = letters.size() > 1 && HasLetter(words_[i].text);
      if (can_join && (!can_split || random.Below(2) == 0)) {
        words_[i + 1].gap.clear();
        words_[i].joined = true;
      } else if (can_split) {
        letters.insert(
            letters.begin() + 1 +
                static_cast<ptrdiff_t>(random.Below(letters.size() - 1)),
            " ");
        words_[i].text = absl::StrJoin(letters, "");
      }
    });
  }

  void AddEmoji(double rate, bool only_at_the_end) {
    Hit(rate, [&](size_t i, Random& random) {
      const bool is_last = i + 1 == words_.size();
      const bool touches_word = !is_last && words_[i + 1].gap.empty() &&
                                (words_[i + 1].spared ||
                                 IsInWord(FirstCharacter(words_[i + 1].text)));
      if ((is_last || !only_at_the_end) && !touches_word)
        absl::StrAppend(&words_[i].text, " ",
                        kEmoji[random.Below(kEmoji.size())]);
    });
  }

  // Replaces the longest phrase that starts at a word that is hit.
  void Replace(double rate, std::initializer_list<const WordList*> lists) {
    Hit(rate, [&](size_t i, Random& random) {
      std::vector<std::string_view> forms;
      size_t length = 0;
      std::string phrase;
      for (size_t n = 0; n < WordList::kLongestPhrase &&
                         i + n < words_.size() && !words_[i + n].spared;
           ++n) {
        absl::StrAppend(&phrase, n > 0 ? words_[i + n].gap : "",
                        words_[i + n].text);
        for (const WordList* list : lists) {
          for (const std::string& form : list->WrongFormsOf(phrase)) {
            if (std::exchange(length, n + 1) <= n) forms.clear();
            forms.push_back(form);
          }
        }
      }
      if (forms.empty()) return;
      const std::string_view form = forms[random.Below(forms.size())];
      words_[i].text = IsUpper(FirstCharacter(words_[i].text))
                           ? Capitalize(form)
                           : std::string(form);
      for (size_t n = 1; n < length; ++n) words_[i + n] = {};
    });
  }

  NoisyText Finish() const {
    NoisyText noisy;
    std::string_view gap;  // Of the words just removed, or of the next.
    bool removed = false;
    bool after_span = false;
    for (size_t i = 0; i < words_.size(); ++i) {
      const Word& word = words_[i];
      if (word.text != (*clean_)[i] || word.joined) ++noisy.changed_units;
      if (!removed || gap.empty()) gap = word.gap;
      const bool was_parted = std::exchange(removed, word.text.empty());
      if (removed) continue;
      const bool would_touch =
          was_parted && gap.empty() && !noisy.text.empty() &&
          (word.spared || IsInWord(FirstCharacter(word.text))) &&
          (after_span || IsInWord(LastCharacter(noisy.text)));
      absl::StrAppend(&noisy.text, would_touch ? " " : gap, word.text);
      after_span = word.spared;
    }
    if (noisy.changed_units == 0) return {.text = clean_->text};
    // A language tag lies in the first gap.
    if (noisy.text.empty()) noisy.text = words_[0].gap;
    noisy.text += tail_;
    return noisy;
  }

 private:
  struct Word {
    std::string gap;  // Before it.
    std::string text;
    bool spared = false;
    bool follows_span = false;  // With no space, so a URL could grow.
    bool joined = false;        // To the next.
  };

  const TextUnits* clean_;
  NoiseKey key_;
  std::vector<Word> words_;
  std::string tail_;
  uint64_t pass_ = 0;
};

bool IsAnyOf(char32_t c, std::u32string_view marks) {
  return marks.find(c) != std::u32string_view::npos;
}

// The shares here and below were chosen on the validation part of RoCS-MT
// (Bawden and Sagot, 2023).
void SpellLikeAPost(Line& line, const TextUnits& clean, const WordLists& lists,
                    Random& random) {
  const double haste = 2 * random.Uniform();  // Writers differ.
  line.Replace(0.02 * haste, {&lists.misspellings});
  line.Replace(0.15 * haste, {&lists.BuiltInInformal(), &lists.informal});
  const Letters letters(clean.text);
  line.Rewrite(0.045 * haste, [&](const std::string& word, Random& own) {
    return word.size() > 2 && HasLetter(word) ? MakeTypo(word, letters, own)
                                              : word;
  });
  line.Elongate(0.004 * haste);
  line.ChangeSpacing(0.005 * haste);
}

// A writer's habit holds for a whole line.
void PunctuateLikeAPost(Line& line, Random& random) {
  const auto habit = [&random](double share) {
    return random.Uniform() < share ? 1.0 : 0.0;
  };
  const auto any_of = [](std::u32string_view marks) {
    return [marks](char32_t c, bool) { return IsAnyOf(c, marks); };
  };
  line.RemoveMarks(habit(0.52), any_of(U"'’"));
  line.RemoveMarks(habit(0.38), any_of(U"\"“”:;"));
  line.RemoveMarks(0.6, any_of(U",-"));
  line.RemoveMarks(0.24, [](char32_t c, bool is_last) {
    return is_last && IsAnyOf(c, U".?!");
  });
  line.Rewrite(habit(0.65), [](const std::string& word, Random&) {
    return absl::StrReplaceAll(word, {{"’", "'"}, {"“", "\""}, {"”", "\""}});
  });
  line.AddEmoji(0.02, /*only_at_the_end=*/true);
  line.Rewrite(habit(0.3), [](const std::string& word, Random&) {
    return word == "I" ? "i" : word;
  });
  line.Rewrite(
      0.18, [](const std::string& word, Random&) { return Lowercase(word); });
  if (const double style = random.Uniform(); style < 0.17)
    line.ChangeCase(style < 0.03 ? Uppercase : Lowercase);
}

// All that a kind of noise works from.
struct Attempt {
  const TextUnits& clean;
  double rate;
  const NoiseKey& key;
  const WordLists& lists;
  std::string_view twin;
  Random& random;                // The line's own.
  absl::Span<const Span> codes;  // Of its markup.

  NoisyText Respell(Respelling respell) const {
    return RespellUnits(clean, rate, key, respell);
  }

  NoisyText Edit(absl::FunctionRef<void(Line&)> edit) const {
    Line line(clean, key, codes);
    edit(line);
    return line.Finish();
  }
};

// The words of the line that its twin lacks count as changed.
NoisyText Twin(const Attempt& attempt) {
  NoisyText noisy{.text = Compose(attempt.twin)};
  absl::flat_hash_map<std::string_view, int> uses;
  for (const std::string_view word : SplitWords(noisy.text)) ++uses[word];
  for (size_t i = 0; i < attempt.clean.units.size(); ++i) {
    if (uses[attempt.clean[i]]-- <= 0) ++noisy.changed_units;
  }
  return noisy;
}

std::string TitleCase(std::string_view word) {
  return Capitalize(Lowercase(word));
}

struct Row {
  std::string_view name;
  std::string_view effect;
  NoiseKind::Target target;
  NoisyText (*add)(const Attempt&);  // For kLines, only to a line that is hit.
  NoiseKind::Need need = NoiseKind::Need::kNothing;
};

using enum NoiseKind::Target;

// Every kind of noise. The order is only that of the help.
constexpr Row kKinds[] = {
    {"unk", "replaces words by a mark for an unknown word", kUnits,
     [](const Attempt& a) {
       return a.Respell(
           [](std::string_view, Random&) { return std::string(kUnknownWord); });
     }},
    {"delete", "removes words", kUnits,
     [](const Attempt& a) { return DeleteUnits(a.clean, a.rate, a.key); }},
    {"swap-words", "swaps neighbouring words", kUnits,
     [](const Attempt& a) { return SwapUnits(a.clean, a.rate, a.key); }},
    {"typo", "drops, adds or changes a letter", kUnits,
     [](const Attempt& a) {
       const Letters letters(a.clean.text);
       return a.Respell([&letters](std::string_view word, Random& random) {
         return MakeTypo(word, letters, random);
       });
     }},
    {"keyboard", "hits a neighbouring key", kUnits,
     [](const Attempt& a) { return a.Respell(PressNeighbouringKey); }},
    {"scramble", "shuffles a word's inner letters", kUnits,
     [](const Attempt& a) { return a.Respell(Scramble); }},
    {"case", "changes the case of words", kUnits,
     [](const Attempt& a) { return a.Respell(ChangeCase); }},
    {"strip-accents", "removes accents", kUnits,
     [](const Attempt& a) {
       return a.Respell(
           [](std::string_view word, Random&) { return StripAccents(word); });
     }},
    {"upper", "puts lines in capitals", kLines,
     [](const Attempt& a) {
       return a.Edit([](Line& line) { line.ChangeCase(Uppercase); });
     }},
    {"lower", "puts lines in lower case", kLines,
     [](const Attempt& a) {
       return a.Edit([](Line& line) { line.ChangeCase(Lowercase); });
     }},
    {"title", "capitalises every word of a line", kLines,
     [](const Attempt& a) {
       return a.Edit([](Line& line) { line.ChangeCase(TitleCase); });
     }},
    {"no-punctuation", "removes punctuation", kWords,
     [](const Attempt& a) {
       return a.Edit([&](Line& line) {
         line.RemoveMarks(a.rate, [](char32_t, bool) { return true; });
       });
     }},
    {"elongate", "repeats a letter or a mark", kWords,
     [](const Attempt& a) {
       return a.Edit([&](Line& line) { line.Elongate(a.rate); });
     }},
    {"spacing", "joins or splits words", kWords,
     [](const Attempt& a) {
       return a.Edit([&](Line& line) { line.ChangeSpacing(a.rate); });
     }},
    {"emoji", "adds emoji", kWords,
     [](const Attempt& a) {
       return a.Edit([&](Line& line) {
         line.AddEmoji(a.rate, /*only_at_the_end=*/false);
       });
     }},
    {"misspelling", "misspells words", kWords,
     [](const Attempt& a) {
       return a.Edit(
           [&](Line& line) { line.Replace(a.rate, {&a.lists.misspellings}); });
     },
     NoiseKind::Need::kMisspellings},
    {"informal", "spells words as in chat", kWords,
     [](const Attempt& a) {
       return a.Edit([&](Line& line) {
         line.Replace(a.rate, {&a.lists.BuiltInInformal(), &a.lists.informal});
       });
     }},
    {"social", "rewrites lines as careless posts", kLines,
     [](const Attempt& a) {
       return a.Edit([&](Line& line) {
         SpellLikeAPost(line, a.clean, a.lists, a.random);
         PunctuateLikeAPost(line, a.random);
       });
     }},
    {"given", "takes lines as people typed them", kLines, Twin,
     NoiseKind::Need::kTwin},
};

const Row& RowOf(NoiseKind kind) {
  const Row* row = std::ranges::find(kKinds, kind.name, &Row::name);
  ABSL_CHECK(row != std::end(kKinds)) << "no noise is named " << kind.name;
  return *row;
}

}  // namespace

absl::StatusOr<NoiseKind> NoiseKind::Parse(std::string_view name) {
  const Row* row = std::ranges::find(kKinds, name, &Row::name);
  if (row == std::end(kKinds)) return UnknownName("noise", name, Names());
  return NoiseKind{row->name};
}

std::vector<std::string_view> NoiseKind::Names() {
  std::vector<std::string_view> names;
  for (const Row& row : kKinds) names.push_back(row.name);
  return names;
}

std::string_view NoiseKind::effect() const { return RowOf(*this).effect; }
NoiseKind::Target NoiseKind::target() const { return RowOf(*this).target; }
NoiseKind::Need NoiseKind::need() const { return RowOf(*this).need; }

NoisyText AddNoise(const TextUnits& clean, NoiseKind kind, double rate,
                   const NoiseKey& key, const NoiseSources& sources) {
  static const WordLists kNoLists;
  const Row& row = RowOf(kind);
  Random random = Random::For({key.seed, key.sentence, key.variant});
  if (rate == 0 || (row.target == kLines && random.Uniform() >= rate))
    return {.text = clean.text};
  const WordLists& lists = sources.lists != nullptr ? *sources.lists : kNoLists;
  if (sources.markup == Markup::kNone || row.need == NoiseKind::Need::kTwin)
    return row.add({clean, rate, key, lists, sources.twin, random});
  const std::vector<Span> codes = FindCodes(clean.text, sources.markup);
  NoisyText noisy =
      row.add({row.target == kUnits ? UnitsOutside(codes, clean) : clean, rate,
               key, lists, sources.twin, random, codes});
  // Signs that have come together may form a code, or undo one.
  const auto in = [](const std::string& text) {
    return [&text](const Span& span) { return span.In(text); };
  };
  return std::ranges::equal(codes, FindCodes(noisy.text, sources.markup), {},
                            in(clean.text), in(noisy.text))
             ? noisy
             : NoisyText{.text = clean.text};
}

}  // namespace tokendrop
