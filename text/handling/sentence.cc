#include "text/handling/sentence.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/unicode.h"
#include "text/number_words.h"
#include "text/numbers.h"
#include "text/spans.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

// Models copy these best. None is a common word of a language.
constexpr std::string_view kWordStandIns = "X Z Q J K W V H G F B M N P R T";
constexpr std::string_view kCountStandIns = "23 47 68 35 52 79 84 26 41 63";

constexpr size_t kMostPhrases = 16;

bool Has(const std::vector<std::string_view>& tokens, std::string_view word) {
  return std::ranges::find(tokens, word) != tokens.end();
}

void Insert(std::vector<Piece>& pieces, size_t place, Piece piece) {
  if (place < pieces.size() &&
      !IsPunctuation(FirstCharacter(pieces[place].key)))
    pieces[place].gap = " ";
  piece.gap = place > 0 ? " " : "";
  pieces.insert(pieces.begin() + static_cast<ptrdiff_t>(place),
                std::move(piece));
}

}  // namespace

// Goes through the tokens of a repaired sentence once.
class Sentence::Builder {
 public:
  Builder(Sentence& sentence, std::string_view repaired,
          absl::Span<const Mask> masks, const TextRules& rules)
      : sentence_(&sentence),
        repaired_(repaired),
        tokens_(SplitTokens(repaired)),
        masks_(masks),
        rules_(&rules) {}

  void Run() {
    size_t at = 0;
    for (size_t i = 0; i < tokens_.size();) {
      const size_t begin = OffsetOf(tokens_[i], repaired_);
      const std::string_view gap = repaired_.substr(at, begin - at);
      if (!gap.empty() && !(after_mark_ && sentence_->text_.ends_with(' ')))
        Write(gap);
      const Glossary::Match term = TermAt(i);
      const std::string_view last =
          tokens_[i + std::max<size_t>(term.tokens, 1) - 1];
      at = OffsetOf(last, repaired_) + last.size();
      const std::string_view words = repaired_.substr(begin, at - begin);
      if (words == kMasked) {
        AddMask(masks_[next_mask_++], !gap.empty(),
                at < repaired_.size() &&
                    IsBlank(FirstCharacter(repaired_.substr(at))));
      } else {
        AddWords(words, term.target);
      }
      i += std::max<size_t>(term.tokens, 1);
    }
    for (Phrase& phrase : sentence_->phrases_) {
      phrase.sentence_without = sentence_->text_;
      phrase.sentence_without.replace(phrase.at, phrase.words.size(),
                                      Unused(words_left_));
    }
  }

 private:
  void Write(std::string_view text) {
    sentence_->text_ += text;
    sentence_->with_terms_ += text;
  }

  Glossary::Match TermAt(size_t i) const {
    auto rest = absl::MakeConstSpan(tokens_).subspan(i, kMaxTermBytes);
    if (!rules_->glossaries.empty())
      rest = rest.first(std::ranges::find(rest, kMasked) - rest.begin());
    for (const auto& glossary : rules_->glossaries) {
      const Glossary::Match match =
          glossary->AtStartOf(rest, sentence_->repairs_.in_capitals);
      if (match.tokens > 0) return match;
    }
    return {};
  }

  // Words that only a mark or a stand-in parted must not grow together.
  void KeepApart(std::string_view next) {
    const bool touches = IsInWord(LastCharacter(sentence_->text_)) &&
                         IsInWord(FirstCharacter(next));
    if (parts_words_ && touches) Write(" ");
    if (after_mark_ && sentence_->text_.ends_with(' ') && !gap_follows_mark_ &&
        IsListed(next, ". , ! ? ; :")) {
      sentence_->text_.pop_back();
      sentence_->with_terms_.pop_back();
    }
    parts_words_ = after_mark_ = false;
  }

  void AddWords(std::string_view words, std::string_view term) {
    if (!term.empty() && !rules_->lexicon.Writes(term)) {
      AddStandIn(sentence_->escapes_->Apply(term), Unused(words_left_));
      return;
    }
    KeepApart(words);
    if (!term.empty())
      sentence_->terms_.push_back({std::string(term), sentence_->text_.size()});
    sentence_->text_ += words;
    sentence_->with_terms_ +=
        !term.empty() && rules_->lexicon.Reads(term) ? term : words;
  }

  // The first of `words` that can stand in. Those before it never will, and are
  // removed.
  std::string Unused(std::string_view& words) const {
    while (!words.empty()) {
      const std::string_view word = words.substr(0, words.find(' '));
      if (!Has(tokens_, word) && !Has(tokens_, absl::AsciiStrToLower(word)) &&
          std::ranges::count(sentence_->stand_ins_, word, &StandIn::word) ==
              0 &&
          (HasLetter(word) || !MayYield(repaired_, word, rules_->language)) &&
          rules_->lexicon.Reads(word) && rules_->lexicon.Writes(word)) {
        return std::string(word);
      }
      words.remove_prefix(std::min(word.size() + 1, words.size()));
    }
    return "";
  }

  void AddStandIn(std::string text, const std::string& word) {
    parts_words_ = true;
    KeepApart(word);
    sentence_->stand_ins_.push_back(
        {word, std::move(text), sentence_->text_.size()});
    Write(word);
    parts_words_ = true;
  }

  std::vector<Mark>& Siblings() {
    return open_.empty() ? sentence_->marks_ : open_.back().inside;
  }

  void AddMask(const Mask& mask, bool space_before, bool space_after) {
    const std::string& text = sentence_->text_;
    if (mask.role == Mask::kPassed) {
      Write(mask.text);
      parts_words_ = after_mark_ = false;
      return;
    }
    if (mask.role == Mask::kWord || mask.role == Mask::kCount) {
      AddStandIn(
          mask.text,
          !mask.stand_in.empty()
              ? mask.stand_in
              : Unused(mask.role == Mask::kCount ? counts_left_ : words_left_));
      return;
    }
    after_mark_ = true;
    gap_follows_mark_ = space_after;
    const bool is_tag = mask.role == Mask::kOpen || mask.role == Mask::kClose;
    if (!is_tag || mask.partner < masks_.front().at ||
        mask.partner > masks_.back().at) {
      Siblings().push_back({.text = mask.text,
                            .at = text.size(),
                            .space_before = space_before,
                            .space_after = space_after,
                            .is_space = mask.role == Mask::kSpace});
      if (mask.role == Mask::kSpace && !space_before && !space_after)
        Write(" ");
      parts_words_ = parts_words_ || !is_tag;
    } else if (mask.role == Mask::kOpen) {
      parts_words_ = parts_words_ || last_close_ == text.size();
      open_.push_back({.text = mask.text, .at = text.size()});
    } else {
      ClosePair(mask);
    }
  }

  void ClosePair(const Mask& mask) {
    Mark pair = std::move(open_.back());
    open_.pop_back();
    pair.close = mask.text;
    pair.end = last_close_ = sentence_->text_.size();
    pair.at = std::min(pair.at, pair.end);
    const std::string_view words =
        TrimBlank(std::string_view(sentence_->text_).substr(pair.at));
    std::vector<Phrase>& phrases = sentence_->phrases_;
    if (words.size() > 1 && HasLetter(words) && phrases.size() < kMostPhrases) {
      pair.phrase = static_cast<int>(phrases.size());
      phrases.push_back({.words = std::string(words),
                         .at = OffsetOf(words, sentence_->text_)});
    }
    Siblings().push_back(std::move(pair));
  }

  Sentence* sentence_;
  std::string_view repaired_;
  std::vector<std::string_view> tokens_;
  std::string_view words_left_ = kWordStandIns;
  std::string_view counts_left_ = kCountStandIns;
  absl::Span<const Mask> masks_;
  const TextRules* rules_;
  size_t next_mask_ = 0;
  std::vector<Mark> open_;  // Pairs, the innermost last.
  size_t last_close_ = std::string::npos;
  bool after_mark_ = false;
  bool gap_follows_mark_ = false;
  bool parts_words_ = false;
};

Sentence::Sentence(std::string_view core, bool is_whole,
                   const MaskedText& masked, const TextRules& rules)
    : language_(rules.language), escapes_(masked.escapes) {
  std::string repaired(core);
  if (rules.repair) repairs_ = Repair(repaired, is_whole, rules);
  const absl::Span<const Mask> masks = masked.In(core);
  if (masks.empty() && rules.glossaries.empty()) {
    with_terms_ = text_ = std::move(repaired);
  } else {
    Builder(*this, repaired, masks, rules).Run();
  }
  checks_numbers_ =
      rules.protect && std::ranges::any_of(text_, absl::ascii_isdigit);
}

bool Sentence::IsPlain() const {
  return stand_ins_.empty() && terms_.empty() && marks_.empty() &&
         repairs_ == Repairs() && !checks_numbers_ && !escapes_->is_markup;
}

std::vector<std::string> Sentence::Demands(std::string_view translation) const {
  const std::vector<std::string_view> tokens = SplitTokens(translation);
  std::multimap<size_t, std::string> demands;
  bool met = true;
  std::map<std::string_view, int> uses;
  for (const StandIn& stand_in : stand_ins_) {
    if (stand_in.word.empty()) continue;
    demands.emplace(stand_in.at, stand_in.word);
    met = met &&
          ++uses[stand_in.word] <= std::ranges::count(tokens, stand_in.word);
  }
  for (const RequiredTerm& term : terms_) {
    if (uses[term.text]++ == 0) demands.emplace(term.at, term.text);
    met = met && HasTerm(translation, term.text);
  }
  if (checks_numbers_) {
    const NumberDifference numbers =
        CompareNumbers(text_, translation, language_);
    met = met && numbers.lost.empty();
    for (const std::string_view number : numbers.lost) {
      if (uses[number]++ == 0) demands.emplace(OffsetOf(number, text_), number);
    }
    // The "48" that the model made of "forty-eight" must not give way to them.
    for (const std::string_view number : numbers.from_words) {
      if (uses[number]++ == 0) demands.emplace(text_.size(), number);
    }
  }
  std::vector<std::string> texts;
  for (const auto& [at, text] : demands) texts.push_back(text);
  return met ? std::vector<std::string>() : texts;
}

std::vector<Piece> Sentence::PiecesOf(
    std::string_view translation,
    absl::Span<const std::vector<float>> reliance) const {
  const auto piece = [](std::string_view gap, std::string_view token) {
    return Piece{.gap = std::string(gap),
                 .key = Lowercase(token),
                 .text = std::string(token)};
  };
  std::vector<Piece> pieces;
  std::string_view rest = translation;
  for (const std::string_view token : SplitTokens(translation)) {
    pieces.push_back(piece(rest.substr(0, OffsetOf(token, rest)), token));
    rest.remove_prefix(OffsetOf(token, rest) + token.size());
  }
  for (const std::vector<float>& losses : reliance) {
    if (losses.size() != pieces.size()) break;
    for (size_t i = 0; i < pieces.size(); ++i)
      pieces[i].reliance.push_back(losses[i]);
  }
  if (repairs_.stop_added && pieces.size() > 1 && pieces.back().key == ".")
    pieces.pop_back();
  for (const RequiredTerm& term : terms_) {
    if (!HasTerm(translation, term.text))
      Insert(pieces, Landmarks(text_, pieces).Place(term.at, true),
             piece("", term.text));
  }
  return pieces;
}

// Leaves each stand-in there once, and then puts its span in its place.
void Sentence::PutInSpans(std::vector<Piece>& pieces) const {
  // No token of a model's can look like this.
  const auto label = [](size_t i) { return absl::StrCat(" ", i); };
  std::vector<size_t> missing;
  for (size_t i = 0; i < stand_ins_.size(); ++i) {
    const auto found =
        std::ranges::find(pieces, stand_ins_[i].word, &Piece::text);
    if (found == pieces.end())
      missing.push_back(i);
    else
      found->text = label(i);
  }
  std::erase_if(pieces, [this](const Piece& piece) {
    return std::ranges::count(stand_ins_, piece.text, &StandIn::word) > 0;
  });
  const Landmarks landmarks(text_, pieces);
  std::vector<std::pair<size_t, size_t>> places;
  places.reserve(missing.size());
  for (const size_t i : missing)
    places.emplace_back(landmarks.Place(stand_ins_[i].at, true), i);
  std::ranges::sort(places, std::greater());
  for (const auto& [place, i] : places)
    Insert(pieces, place,
           {.key = Lowercase(stand_ins_[i].word), .text = label(i)});

  const auto is_in_order = [](const StandIn& stand_in) {
    return IsFilledInOrder(stand_in.text);
  };
  auto next_in_order = stand_ins_.begin();
  for (Piece& piece : pieces) {
    if (!piece.text.starts_with(' ')) {
      piece.text = escapes_->Apply(repairs_.in_capitals ? Uppercase(piece.text)
                                                        : piece.text);
      continue;
    }
    const StandIn* stand_in = &stand_ins_[std::stoul(piece.text)];
    if (is_in_order(*stand_in)) {
      next_in_order =
          std::find_if(next_in_order, stand_ins_.end(), is_in_order);
      stand_in = &*next_in_order++;
    }
    piece.text = stand_in->text;
  }
}

std::vector<Warning> Sentence::Doubts(std::string_view translation,
                                      bool was_forced) const {
  const std::vector<std::string_view> tokens = SplitTokens(translation);
  std::vector<Warning> doubts;
  if (was_forced && checks_numbers_) {
    for (const std::string_view number :
         CompareNumbers(text_, translation, language_).added)
      doubts.push_back({Fault::kNumbers, std::string(number)});
  }
  auto last_in_order = tokens.begin();
  for (const StandIn& stand_in : stand_ins_) {
    bool is_certain =
        std::ranges::count(tokens, stand_in.word) ==
        std::ranges::count(stand_ins_, stand_in.word, &StandIn::word);
    if (is_certain && IsFilledInOrder(stand_in.text)) {
      const auto found = std::find(last_in_order, tokens.end(), stand_in.word);
      is_certain = found != tokens.end();
      if (is_certain) last_in_order = found;
    }
    if (!is_certain) doubts.push_back({Fault::kSpans, stand_in.text});
  }
  for (const RequiredTerm& term : terms_) {
    if (!HasTerm(translation, term.text))
      doubts.push_back({Fault::kSpans, term.text});
  }
  return doubts;
}

std::string Sentence::Restore(
    std::string_view translation, absl::Span<const std::string> phrases,
    absl::Span<const std::vector<float>> reliance) const {
  std::vector<Piece> pieces = PiecesOf(translation, reliance);
  PutInSpans(pieces);
  return PlaceMarks(text_, pieces, marks_, phrases);
}

}  // namespace tokendrop
