// Three attempts at "%s has a dog of 8 pounds.", with the term dog = Köter:
//
//           the model reads               and must write
//   first   X has a dog of 8 pounds.      anything
//   second  X has a Köter of 8 Pfund.     X once, Köter, Pfund
//   last    X has a Z of 8 Q.             X, Z and Q once each
//
// Most sentences need only the first. A later one counts if it lacks less, and
// has not made up text to hold what it had to write.
//
// A model that has begun to copy its source tends to go on. Two more attempts
// keep it from beginning:
//
//           the model reads               and must not write
//   first   Can't log in since Monday.
//   second  can't log in since Monday.
//   last    can't log in since Monday.    log, since

#include "text/handling/attempts.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "base/segmentation.h"
#include "base/unicode.h"
#include "text/copies.h"
#include "text/faults.h"
#include "text/measures.h"
#include "text/numbers.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

// Chosen with t5-small, on RoCS-MT's validation part and on GoEmotions.
constexpr float kLeastScoreAfterACopy = -0.75F;

constexpr size_t kWeightOfANumber = 2;

// A lost variable outweighs all else, and a term any numbers. A wrong unit
// beside the right one weighs least.
size_t Weight(const Attempt& attempt) {
  return (attempt.misplaced.size() << 20) + (attempt.lost_terms.size() << 10) +
         kWeightOfANumber *
             (attempt.lost_numbers.size() + attempt.lost_units.size()) +
         (attempt.keeps_wrong_unit ? 1 : 0);
}

std::vector<StandIn> OwnStandIns(const Reading& reading) {
  std::vector<StandIn> stand_ins;
  for (const Reading::Anchor& anchor : reading.anchors) {
    if (anchor.code->IsVariable())
      stand_ins.push_back({std::string(reading.Of(anchor)), anchor.code});
  }
  for (const Reading::TermUse& term : reading.terms) {
    if (term.is_stand_in) {
      stand_ins.push_back(
          {std::string(reading.Of(term)), nullptr, std::string(term.target)});
    }
  }
  return stand_ins;
}

std::string WithTextOf(const std::vector<StandIn>& stand_ins,
                       std::string_view translation) {
  std::string text;
  if (std::ranges::any_of(stand_ins, std::not_fn(&StandIn::code))) {
    for (const std::string_view token : SplitTokens(translation)) {
      const auto found = std::ranges::find(stand_ins, token, &StandIn::word);
      if (found == stand_ins.end() || found->code != nullptr) continue;
      absl::StrAppend(&text,
                      translation.substr(0, OffsetOf(token, translation)),
                      found->text);
      translation.remove_prefix(OffsetOf(token, translation) + token.size());
    }
  }
  return text.append(translation);
}

// A search counts only a word that has a space before it. One that the model
// writes unasked after a quotation mark is better left to it.
bool IsOnlyAfterASign(std::string_view word, std::string_view translation) {
  const std::vector<std::string_view> tokens = SplitTokens(translation);
  const auto found = std::ranges::find(tokens, word);
  return std::ranges::count(tokens, word) == 1 && found != tokens.begin() &&
         found->data()[-1] != ' ';
}

// A text with fewer tokens is more likely a label than a sentence.
bool IsLabel(std::string_view text) { return SplitTokens(text).size() < 6; }

// "Staff" in "Staff only" is a word, but "Slack" in "Slack settings" is a name.
bool IsMostlyInLowerCase(std::string_view word, const Lexicon& lexicon) {
  const std::string lower = Lowercase(word);
  return lexicon.IsCommon(lower) &&
         lexicon.RarityOf(lower) <= lexicon.RarityOf(word);
}

// Gives the first letter of `source` its other case, unless that might turn a
// label's name into a word.
bool FlipFirstLetter(std::string& source, const Lexicon& lexicon) {
  const std::vector<std::string_view> tokens = SplitTokens(source);
  const auto first = std::ranges::find_if(tokens, HasLetter);
  if (first == tokens.end() || first->size() < 2) return false;
  const std::string lower = Lowercase(*first);
  const std::string capital = Capitalize(lower);
  if (lower == capital || (*first != lower && *first != capital) ||
      (IsLabel(source) && !IsMostlyInLowerCase(capital, lexicon)))
    return false;
  source.replace(OffsetOf(*first, source), first->size(),
                 *first == capital ? lower : capital);
  return true;
}

// Those of the copied `words` that are surely of the source's language. Shorter
// ones start many words of any language. A label may be copied with capitals.
std::vector<std::string> WordsToBar(const std::vector<std::string>& words,
                                    bool is_label, const Lexicon& lexicon) {
  std::vector<std::string> barred;
  for (const std::string& word : words) {
    const bool is_lower = IsLower(FirstCharacter(word));
    if (word.size() < 3 || !(is_lower || is_label) ||
        !IsMostlyInLowerCase(word, lexicon))
      continue;
    barred.push_back(Lowercase(word));
    if (is_label) barred.push_back(Capitalize(word));
  }
  return barred;
}

// As a name or a piece of slang, which shows that the model has read `source`.
bool SharesAWord(std::string_view source, std::string_view translation) {
  const std::string given = Lowercase(source);
  const std::string written = Lowercase(translation);
  const std::vector<std::string_view> words = SplitTokens(written);
  return std::ranges::any_of(SplitTokens(given), [&](std::string_view word) {
    return CountLetters(word) >= 4 && std::ranges::count(words, word) > 0;
  });
}

// Raises the first letter of `translation` if that of `source` is a capital.
void RestoreCapital(std::string_view source, std::string& translation) {
  const auto from_first_word = [](std::string_view text) {
    while (!text.empty() && !IsLetterOrDigit(FirstCharacter(text)))
      TakeCharacter(text);
    return text;
  };
  if (!IsUpper(FirstCharacter(from_first_word(source)))) return;
  const std::string_view words = from_first_word(translation);
  if (!words.empty())
    translation.replace(OffsetOf(words, translation), words.size(),
                        Capitalize(words));
}

}  // namespace

std::vector<const Code*> Attempt::Misplaced(
    std::string_view translation) const {
  std::vector<const Code*> codes;
  if (stand_ins.empty()) return codes;
  const std::vector<std::string_view> tokens = SplitTokens(translation);
  auto last_in_order = tokens.begin();
  for (const StandIn& stand_in : stand_ins) {
    if (stand_in.code == nullptr) continue;
    const auto found = std::ranges::find(tokens, stand_in.word);
    if (std::ranges::count(tokens, stand_in.word) != 1 ||
        (stand_in.code->in_order && found < last_in_order)) {
      codes.push_back(stand_in.code);
    } else if (stand_in.code->in_order) {
      last_in_order = found;
    }
  }
  return codes;
}

Attempts::Attempts(const Reading& reading, const TextRules& rules, Answer first)
    : reading_(&reading),
      rules_(&rules),
      first_{.stand_ins = OwnStandIns(reading), .answer = std::move(first)} {
  Examine(first_);
}

void Attempts::Examine(Attempt& attempt) const {
  const std::string& source = reading_->text;
  attempt.text = WithTextOf(attempt.stand_ins, attempt.answer.text());
  attempt.misplaced = attempt.Misplaced(attempt.answer.text());
  for (const Reading::TermUse& term : reading_->terms) {
    if (!HasTerm(attempt.text, term.target))
      attempt.lost_terms.push_back(term.target);
  }
  if (rules_->MendsWording() && reading_->quoting != Quoting::kCode) {
    if (const auto left =
            FindUntranslated(source, attempt.text, rules_->languages)) {
      attempt.untranslated.assign(left->words.begin(), left->words.end());
      attempt.is_plainly_untranslated = left->fault.has_value();
    }
  }
  if (!rules_->protect) return;
  NumberDifference numbers =
      CompareNumbers(source, attempt.text, rules_->languages.source);
  attempt.lost_numbers = std::move(numbers.lost);
  attempt.spelt_numbers.assign(numbers.from_words.begin(),
                               numbers.from_words.end());
  for (const std::string_view number : numbers.added)
    attempt.strangers.push_back({Fault::kNumbers, std::string(number)});
  const UnitDifference units =
      CompareUnits(source, attempt.text, rules_->languages);
  for (const auto& [quantity, unit, name] : units.lost) {
    // "£4" is kept whole.
    const std::string_view words = name.empty() ? quantity : unit;
    attempt.lost_units.push_back({OffsetOf(words, source),
                                  OffsetOf(words, source) + words.size(),
                                  name.empty() ? std::string(quantity) : name});
  }
  for (const std::string_view unit : units.added)
    attempt.strangers.push_back({Fault::kUnits, std::string(unit)});
  attempt.keeps_wrong_unit =
      !first_.lost_units.empty() && units.lost.empty() && !units.added.empty();
}

std::optional<Query> Attempts::Next() {
  std::optional<Query> query;
  if (tries_for_copy_ == 0) query = AskForWhatIsLost();
  return query ? query : AskInsteadOfCopy();
}

std::optional<Query> Attempts::AskInsteadOfCopy() {
  if (best().untranslated.empty() || tries_for_copy_ == 2) return std::nullopt;
  const std::vector<std::string_view> lost_before = pending_.lost_numbers;
  Query query = Prepare(/*is_last=*/false);
  if (++tries_for_copy_ == 1) {
    if (FlipFirstLetter(query.source, rules_->lexicon)) return query;
    ++tries_for_copy_;
  }
  // No word is forced out of a label that may be right as it is.
  if (!best().is_plainly_untranslated) return std::nullopt;
  const bool is_label = IsLabel(query.source);
  if (!is_label) FlipFirstLetter(query.source, rules_->lexicon);
  query.barred = WordsToBar(best().untranslated, is_label, rules_->lexicon);
  if (query.barred.empty()) return std::nullopt;
  for (const std::string_view number : lost_before) {
    if (std::ranges::count(query.demands, number, &Demand::text) == 0)
      query.demands.push_back({std::string(number)});
  }
  return query;
}

std::optional<Query> Attempts::AskForWhatIsLost() {
  constexpr size_t kMostSearches = 2;
  while (rules_->can_steer && Weight(best()) > 0 &&
         asked_.size() < kMostSearches) {
    const bool is_last = !asked_.empty();
    // Nothing more can be done for a number.
    if (is_last &&
        Weight(best()) == kWeightOfANumber * best().lost_numbers.size())
      break;
    asked_.push_back(Prepare(is_last));
    if (!is_last || asked_[0] != asked_[1]) return asked_.back();
  }
  return std::nullopt;
}

std::string Attempts::SourceWithTargets(bool is_last, Demands& demands) {
  const std::string_view source = reading_->text;
  std::vector<Attempt::Fixed> fixed = first_.lost_units;
  for (const Reading::TermUse& term : reading_->terms) {
    if (term.is_stand_in) continue;
    // The less its source changes, the more of the first answer stays.
    if (HasTerm(first_.text, term.target)) {
      demands.emplace(term.begin, Demand{std::string(term.target)});
    } else {
      fixed.push_back({term.begin, term.end, std::string(term.target)});
    }
  }
  std::ranges::stable_sort(fixed, {}, &Attempt::Fixed::begin);
  StandIns spare(source, *rules_);
  std::string text;
  size_t at = 0;
  for (const Attempt::Fixed& part : fixed) {
    const auto lies_within = [&part](const Reading::Anchor& anchor) {
      return anchor.code->IsVariable() && part.begin <= anchor.begin &&
             anchor.begin < part.end;
    };
    if (part.begin < at || std::ranges::any_of(reading_->anchors, lies_within))
      continue;
    // A model may give a number a unit, as in "€ 23", but hardly a word.
    const bool needs_word =
        is_last &&
        (best().keeps_wrong_unit ||
         (HasLetter(part.target) && !HasTerm(best().text, part.target)));
    const std::string stand_in = needs_word               ? spare.TakeWord()
                                 : HasLetter(part.target) ? ""
                                                          : spare.TakeNumber();
    if (!stand_in.empty())
      pending_.stand_ins.push_back({stand_in, nullptr, part.target});
    const std::string& written = stand_in.empty() ? part.target : stand_in;
    text += source.substr(at, part.begin - at);
    if (IsInWord(LastCharacter(text))) text += ' ';  // As in "12km".
    text += rules_->lexicon.Reads(written) ? written : reading_->Of(part);
    demands.emplace(part.begin, Demand{written, !stand_in.empty()});
    at = part.end;
  }
  return text.append(source.substr(at));
}

Query Attempts::Prepare(bool is_last) {
  const std::string& source = reading_->text;
  pending_ = {.stand_ins = first_.stand_ins, .was_steered = true};
  Demands demands;
  for (const Reading::Anchor& anchor : reading_->anchors) {
    const std::string word(reading_->Of(anchor));
    if (anchor.code->IsVariable() &&
        (is_last || !IsOnlyAfterASign(word, first_.text)))
      demands.emplace(anchor.begin, Demand{word, true, anchor.code->in_order});
  }
  for (const Reading::TermUse& term : reading_->terms) {
    if (term.is_stand_in)
      demands.emplace(term.begin,
                      Demand{std::string(reading_->Of(term)), true});
  }
  Query query{.source = SourceWithTargets(is_last, demands)};
  if (!is_last || best().misplaced.empty()) {
    for (const std::string_view number : first_.lost_numbers)
      demands.emplace(OffsetOf(number, source), Demand{std::string(number)});
    // The "48" that the model made of "forty-eight" must not give way to them.
    for (const std::string& number : first_.spelt_numbers)
      demands.emplace(source.size(), Demand{number});
  }
  for (const auto& [place, demand] : demands) {
    if (std::ranges::count(query.demands, demand.text, &Demand::text) == 0)
      query.demands.push_back(demand);
  }
  return query;
}

bool Attempts::MakesUpText(const Attempt& attempt) const {
  const auto sentences = [](std::string_view text,
                            const std::string& language) {
    return SplitSentences(text, language).size();
  };
  const Direction& languages = rules_->languages;
  size_t usual = std::max(first_.text.size(), reading_->text.size());
  usual += usual / 4 + 20;
  for (const std::string_view term : first_.lost_terms) usual += term.size();
  return attempt.text.size() > usual ||
         sentences(attempt.text, languages.target) >
             std::max(sentences(first_.text, languages.target),
                      sentences(reading_->text, languages.source));
}

// A copy that is marked is better than a sentence that was made up.
bool Attempts::IsBetterThanCopy(const Attempt& attempt) const {
  const std::string& source = reading_->text;
  const auto shows_invention = [](const Warning& warning) {
    return warning.kind == Fault::kRepeats || warning.kind == Fault::kLength ||
           warning.kind == Fault::kDropped || warning.kind == Fault::kLanguage;
  };
  const std::string& text = attempt.text;
  const bool is_translated =
      2 * attempt.untranslated.size() <= best().untranslated.size() &&
      Lowercase(text) != Lowercase(best().text);
  const bool has_right_size =
      2 * text.size() >= source.size() &&
      text.size() <= (std::max(source.size(), first_.text.size()) * 8 / 5) + 8;
  // As in "-Anfrage" for "pull request".
  const bool lacks_start = text.starts_with('-') && !source.starts_with('-');
  // Kept from copying what it does not know, a model writes anything. It is
  // unsure of any translation of two words.
  const bool is_guess =
      attempt.answer.translations[0].score < kLeastScoreAfterACopy &&
      std::ranges::count_if(SplitTokens(source), HasLetter) > 2 &&
      !SharesAWord(source, text);
  return is_translated && has_right_size && !lacks_start && !is_guess &&
         Weight(attempt) <= Weight(best()) &&
         std::ranges::none_of(CheckTranslation(source, text, rules_->languages),
                              shows_invention);
}

void Attempts::Take(Answer answer) {
  const bool is_for_copy = tries_for_copy_ > 0;
  if (is_for_copy) {
    for (Alternative& translation : answer.translations)
      RestoreCapital(reading_->text, translation.text);
  }
  pending_.answer = std::move(answer);
  Examine(pending_);
  if (pending_.answer.ended && !MakesUpText(pending_) &&
      (is_for_copy ? IsBetterThanCopy(pending_)
                   : Weight(pending_) < Weight(best())))
    better_ = pending_;
}

}  // namespace tokendrop
