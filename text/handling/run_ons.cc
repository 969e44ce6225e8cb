#include "text/handling/run_ons.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "base/unicode.h"
#include "text/tokens.h"
#include "text/words/clauses.h"

namespace tokendrop {
namespace {

// Chosen on posts that were made from the validation part of RoCS-MT.
constexpr size_t kLeastWordsOfAClause = 5;
constexpr size_t kMostWordsOfAClause = 30;
constexpr double kCostOfACut = 3.5;
constexpr double kCostOfLength = 0.002;  // For the square of a clause's words.
constexpr int kLeastLikelihood = 2;

// A careless sentence runs on from so many words in a row with no mark, and any
// sentence from the second number. So does a careless one with that many in
// all.
constexpr size_t kCarelessRun = 36;
constexpr size_t kAnyRun = 50;

// A sentence that has a capital, a mark this often and no more words than this
// lacks only its stop.
constexpr size_t kCarefulRun = 25;
constexpr size_t kCarefulWords = 60;

// Not with a name such as "iPhone".
bool StartsInLowerCase(std::string_view text) {
  const std::string_view word = WordAtStart(text);
  return IsLower(FirstCharacter(word)) && Lowercase(word) == word;
}

bool EndsInMark(std::string_view word) {
  return IsAmong(LastCharacter(word), U",;:.…!?—");
}

// Takes the first word off `text`, with the spaces of any kind after it.
std::string_view TakeUpToBlank(std::string_view& text) {
  const auto is_space = [&text] {
    const char32_t c = FirstCharacter(text);
    return IsBlank(c) && !IsInvisible(c);
  };
  const char* begin = text.begin();
  while (!text.empty() && !is_space()) TakeCharacter(text);
  const std::string_view word(begin, text.begin());
  while (!text.empty() && is_space()) TakeCharacter(text);
  return word;
}

// The words of a sentence, and the place before each.
class CutPlaces {
 public:
  CutPlaces(std::string_view core, const Outline& outline,
            const TextRules& rules, const CallContext& call)
      : core_(core), outline_(&outline), rules_(&rules) {
    for (std::string_view rest = TrimBlank(core); !rest.empty();) {
      const std::string_view word = TakeUpToBlank(rest);
      if (words_.size() % 1024 == 1023 && !call.Check().ok()) break;
      // What has no letters joins the word before it.
      if (words_.empty() || (!IsInCode(word) && StartsWord(word))) {
        words_.push_back(word);
        roles_.push_back(RolesOf(word));
      } else {
        words_.back() = {words_.back().begin(), word.end()};
      }
    }
  }

  size_t size() const { return words_.size(); }

  size_t LongestRun() const {
    size_t longest = 0;
    for (size_t run = 0; const std::string_view word : words_) {
      longest = std::max(longest, ++run);
      if (EndsInMark(word)) run = 0;
    }
    return longest;
  }

  // A model stops half way through one, however well it is written.
  bool IsLongList() const {
    return size() >= kCarelessRun &&
           2 * std::ranges::count_if(words_, EndsInMark) >= std::ssize(words_);
  }

  // For the place before each word.
  std::vector<ClauseStart> Starts() const {
    std::vector<ClauseStart> starts(size());
    int depth = 0;
    for (size_t i = 1; i < size(); ++i) {
      starts[i] = StartAt(i);
      depth = std::clamp(depth + Nesting(words_[i - 1]), 0, 1);
      starts[i].likelihood -= 2 * depth;
    }
    if (!rules_->glossaries.empty()) SpareTerms(starts);
    return starts;
  }

  // `cuts` are the first words of all clauses but the first, in order.
  std::vector<Clause> Cut(const std::vector<size_t>& cuts,
                          const std::vector<ClauseStart>& starts,
                          Edges whole) const {
    std::vector<Clause> clauses = {{core_, whole}};
    for (const size_t cut : cuts) {
      const auto& [likelihood, is_sentence] = starts[cut];
      const std::string_view rest(words_[cut].begin(), core_.end());
      Clause& last = clauses.back();
      last.text = {last.text.begin(), words_[cut - 1].end()};
      last.edges.end = is_sentence ? Edges::kStop : Edges::kComma;
      last.ends_anywhere = likelihood < kLeastLikelihood;
      clauses.push_back({rest, {last.edges.end, whole.end, whole.is_careless}});
    }
    return clauses;
  }

 private:
  // The last code that starts before `place`, or null.
  const Code* CodeBefore(const char* place) const {
    const absl::Span<const Code> codes = outline_->In({core_.begin(), place});
    return codes.empty() ? nullptr : &codes.back();
  }

  size_t Offset(const char* place) const {
    return place - outline_->text().data();
  }

  bool IsInCode(std::string_view word) const {
    const Code* code = CodeBefore(word.begin());
    return code != nullptr && code->end > Offset(word.begin());
  }

  bool StartsWord(std::string_view word) const {
    return HasLetter(word) ||
           std::ranges::any_of(outline_->In(word), &Code::IsVariable);
  }

  // How many pairs, brackets and quotations `word` opens, less those it closes.
  int Nesting(std::string_view word) const {
    int change = 0;
    for (const Code& code : outline_->In(word)) {
      change += code.kind == Part::kOpen ? 1 : 0;
      change -= code.kind == Part::kClose ? 1 : 0;
    }
    change += IsAmong(FirstCharacter(word), U"(\"“") ? 1 : 0;
    word.remove_prefix(1);
    const bool closes = word.find_first_of(")\"") != std::string_view::npos ||
                        word.find("”") != std::string_view::npos;
    return change - (closes ? 1 : 0);
  }

  ClauseStart StartAt(size_t i) const {
    const std::string_view last = words_[i - 1];
    ClauseStart start;
    if (rules_->languages.source == "en") {
      start = EnglishClauseAt(roles_, i);
    } else if (last.size() <= 3) {  // Likely an article or a preposition.
      start.likelihood = -1;
    }
    const Code* code = CodeBefore(last.end());
    const bool follows_emoji = code != nullptr && code->kind == Part::kSign &&
                               code->end == Offset(last.end());
    if (follows_emoji || EndsInMark(last))
      return {std::max(start.likelihood, 0) + 2,
              follows_emoji || (start.is_sentence && last.ends_with(',') &&
                                StartsInLowerCase(core_))};
    return start;
  }

  void SpareTerms(std::vector<ClauseStart>& starts) const {
    constexpr int kNever = -1000;
    const std::vector<std::string_view> tokens = SplitTokens(core_);
    const char* end_of_terms = core_.begin();
    for (size_t t = 0, i = 0; t < tokens.size() && i < size(); ++t) {
      if (tokens[t].begin() >= words_[i].begin()) {
        if (tokens[t].begin() < end_of_terms) starts[i] = {kNever};
        ++i;
      }
      for (const auto& glossary : rules_->glossaries) {
        const size_t count =
            glossary->AtStartOf(absl::MakeSpan(tokens).subspan(t), true).tokens;
        if (count > 0)
          end_of_terms = std::max(end_of_terms, tokens[t + count - 1].end());
      }
    }
  }

  std::string_view core_;
  const Outline* outline_;
  const TextRules* rules_;
  std::vector<std::string_view> words_;
  std::vector<WordRoles> roles_;
};

// The cuts with the greatest sum of likelihoods, less their costs.
std::vector<size_t> BestCuts(const std::vector<ClauseStart>& starts) {
  const size_t size = starts.size();
  // For the words before each place: their best sum, and their last clause.
  std::vector<double> sums(size + 1, -HUGE_VAL);
  std::vector<uint8_t> lengths(size + 1);
  sums[0] = 0;
  for (size_t end = kLeastWordsOfAClause; end <= size; ++end) {
    const double gain = end < size ? starts[end].likelihood - kCostOfACut : 0;
    for (size_t length = kLeastWordsOfAClause;
         length <= std::min(end, kMostWordsOfAClause); ++length) {
      const double sum = sums[end - length] + gain -
                         kCostOfLength * static_cast<double>(length * length);
      if (sum <= sums[end]) continue;
      sums[end] = sum;
      lengths[end] = length;
    }
  }
  std::vector<size_t> cuts;
  for (size_t at = size - lengths[size]; at > 0; at -= lengths[at])
    cuts.push_back(at);
  std::ranges::reverse(cuts);
  return cuts;
}

}  // namespace

std::vector<Clause> SplitRunOn(std::string_view core, const Outline& outline,
                               const TextRules& rules,
                               const CallContext& call) {
  if (core.size() < 2 * kCarelessRun - 1) return {};
  const CutPlaces places(core, outline, rules, call);
  const size_t run = places.LongestRun();
  const bool starts_low = StartsInLowerCase(core);
  const bool is_careless =
      starts_low || (IsLetterOrDigit(LastCharacter(core)) &&
                     (run > kCarefulRun || places.size() > kCarefulWords));
  const bool runs_on = is_careless
                           ? run >= kCarelessRun || places.size() >= kAnyRun
                           : run >= kAnyRun;
  if (!(runs_on || places.IsLongList()) || !call.Check().ok()) return {};
  const std::vector<ClauseStart> starts = places.Starts();
  std::vector<Clause> clauses =
      places.Cut(BestCuts(starts), starts, {.is_careless = starts_low});
  // It is then more likely one long sentence, which the model can still cover.
  if (!starts_low && places.size() < kAnyRun &&
      std::ranges::any_of(clauses, &Clause::ends_anywhere))
    return {};
  return clauses;
}

std::vector<Clause> SplitInTwo(std::string_view core, Edges edges,
                               const Outline& outline, const TextRules& rules) {
  constexpr size_t kLeastWordsOfAHalf = 4;
  const CutPlaces places(core, outline, rules, {});
  const std::vector<ClauseStart> starts = places.Starts();
  const auto size = static_cast<double>(places.size());
  size_t best = 0;
  double most = -4;
  for (size_t i = kLeastWordsOfAHalf; i + kLeastWordsOfAHalf <= places.size();
       ++i) {
    const double off_middle = std::abs(2 * static_cast<double>(i) / size - 1);
    const double gain = starts[i].likelihood - 4 * off_middle;
    if (gain > std::exchange(most, std::max(most, gain))) best = i;
  }
  if (best == 0) return {};
  edges.is_careless |= edges.start == Edges::kOwn && StartsInLowerCase(core);
  return places.Cut({best}, starts, edges);
}

}  // namespace tokendrop
