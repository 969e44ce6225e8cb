#include "text/handling/sentence.h"

#include <re2/re2.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/strings/strip.h"
#include "base/unicode.h"
#include "text/faults.h"
#include "text/handling/parts.h"
#include "text/handling/placement.h"
#include "text/handling/run_ons.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

constexpr size_t kMostRuns = 16;

// Without its final stop, unless that also ends an abbreviation or an ellipsis.
std::string_view WithoutStop(std::string_view text) {
  const std::string_view rest = absl::StripSuffix(text, ".");
  const std::string_view word = WordAtEnd(rest);
  const bool is_needed =
      IsBlank(rest) || IsListed(word, "etc usw") ||
      (word.size() < 2 &&
       rest.substr(0, rest.size() - word.size()).ends_with('.'));
  return is_needed ? text : rest;
}

// Whether the codes that must keep their order have done so.
bool KeepsOrder(const Pieces& pieces, const Outline& outline) {
  const Code* last = nullptr;
  for (const Piece& piece : pieces.list()) {
    for (const Code& code :
         outline.In(outline.Between(piece.begin, piece.end))) {
      if (!code.in_order) continue;
      if (last != nullptr && &code < last) return false;
      last = &code;
    }
  }
  return true;
}

// As in "#st" or "{n}th", where the ending is copied with the variable.
bool HasEnglishEnding(std::string_view variable) {
  static const RE2 kOrdinal(R"((?:#|%\S*d|\{.*\})(?:st|nd|rd|th))");
  return RE2::FullMatch(variable, kOrdinal);
}

// How well a letter of a translation suits an access key that was on `letter`.
int KeyRank(std::string_view letter, char32_t c, bool starts_word) {
  if (!IsLetter(c)) return 0;
  if (Lowercase(ToUtf8({&c, 1})) != letter) return 1;
  return starts_word ? 3 : 2;
}

Pieces WithAccessKey(const Pieces& pieces, const Code& key,
                     const Outline& outline) {
  const char32_t typed =
      FirstCharacter(std::string_view(outline.text()).substr(key.end));
  const std::string letter = Lowercase(ToUtf8({&typed, 1}));
  const Piece* best = pieces.list().data();
  size_t best_at = 0;
  int best_rank = 0;
  for (const Piece& piece : pieces.list()) {
    if (piece.begin <= key.begin && key.begin < piece.end) return pieces;
    char32_t last = ' ';
    for (std::string_view rest = piece.text; !rest.empty();) {
      const size_t at = OffsetOf(rest, piece.text);
      const char32_t c = TakeCharacter(rest);
      const int rank = KeyRank(letter, c, !IsInWord(std::exchange(last, c)));
      if (rank > best_rank)
        std::tie(best, best_at, best_rank) = std::tuple(&piece, at, rank);
    }
  }
  Pieces marked;
  for (const Piece& piece : pieces.list()) {
    const std::string_view text = piece.text;
    const size_t at = &piece == best ? best_at : 0;
    marked.Write(text.substr(0, at));
    if (&piece == best) marked.Copy(key.begin, key.end);
    marked.Write(text.substr(at));
    marked.Copy(piece.begin, piece.end);
  }
  return marked;
}

// A program keeps its straight marks, and a glossary's term those that it has.
void GiveOwnQuotes(const Reading& reading, const TextRules& rules,
                   std::vector<Answer>& answers) {
  if (reading.quoting == Quoting::kSigns) return;
  const QuotationMarks straight{.outer = {"\"", "\""}};
  const QuotationMarks& marks =
      reading.quoting == Quoting::kCode ? straight : rules.quotation_marks;
  for (const Reading::TermUse& term : reading.terms) {
    if (Requote(term.target, marks) != term.target) return;
  }
  for (Answer& answer : answers) {
    for (Alternative& translation : answer.translations)
      translation.text = Requote(translation.text, marks);
  }
}

bool MayGoBetterInHalves(const Warning& warning) {
  using enum Fault;
  return warning.kind == kDropped || warning.kind == kLength ||
         warning.kind == kRepeats || warning.kind == kCopies ||
         warning.kind == kLanguage;
}

}  // namespace

struct Sentence::Halves {
  std::vector<Sentence> both;
  size_t next = 0;
};

class Sentence::Progress {
 public:
  Progress(Sentence& sentence, Answer first)
      : sentence_(&sentence),
        reading_(&sentence.reading_),
        outline_(sentence.outline_),
        rules_(sentence.rules_),
        attempts_(*reading_, *rules_, std::move(first)),
        marks_(*reading_, *outline_) {}

  std::vector<Query> Search() {
    if (std::optional<Query> query = attempts_.Next())
      return {*std::move(query)};
    if (!best().misplaced.empty() || IsBlank(best().text)) return AskForRuns();
    // With nothing to undo, even a copy is the model's own text.
    if (best().answer.is_copy && best().lost_terms.empty() &&
        !best().was_steered &&
        (rules_->repair || rules_->protect || rules_->has_markup))
      return Finish(AsTyped(), {});
    return AskForClues();
  }

  std::vector<Query> Take(std::vector<Answer> answers) {
    if (stage_ == Stage::kPlacing) return Place(answers);
    if (stage_ == Stage::kInRuns) return JoinRuns(answers);
    attempts_.Take(std::move(answers[0]));
    return Search();
  }

 private:
  enum class Stage : uint8_t { kSearching, kPlacing, kInRuns };

  // What lies between two codes, or a code and an end.
  struct Run {
    std::string_view typed;
    std::string_view sign;   // Punctuation before its words, as it was read.
    std::string_view words;  // Empty if it has none.
  };

  const Attempt& best() const { return attempts_.best(); }

  std::vector<Written> TokensOf(std::string_view translation,
                                bool without_stop) const {
    if (without_stop) translation = WithoutStop(translation);
    const std::vector<StandIn>& stand_ins = best().stand_ins;
    std::vector<Written> tokens;
    for (const std::string_view word : SplitTokens(translation)) {
      const size_t at = OffsetOf(word, translation);
      Written& token = tokens.emplace_back(translation.substr(0, at), word);
      const auto found = std::ranges::find(stand_ins, word, &StandIn::word);
      if (found != stand_ins.end()) token.code = found->code;
      token.text = found != stand_ins.end() && found->code == nullptr
                       ? std::string_view(found->text)
                       : word;
      if (reading_->repairs.in_capitals) token.text = Uppercase(token.text);
      translation.remove_prefix(at + word.size());
    }
    return tokens;
  }

  std::vector<Written> TokensOf(std::string_view translation) const {
    std::vector<Written> tokens =
        TokensOf(translation, reading_->repairs.stop_added);
    if (tokens.empty()) return tokens;
    // The model has read the clause as a sentence.
    if (reading_->edges.start == Edges::kComma &&
        !reading_->repairs.in_capitals) {
      std::string lower = Lowercase(tokens[0].text);
      if (tokens[0].text == tokens[0].word &&
          rules_->lexicon.WritesRather(lower, tokens[0].text))
        tokens[0].text = std::move(lower);
    }
    if (reading_->repairs.stop_for_comma) {
      std::string& last = tokens.back().text;
      if (last == "。") last = "，";
      if (last == ".")
        last = WithoutStop(translation) == translation ? ".," : ",";
    }
    return tokens;
  }

  // Each phrase alone; then the translation, scored under the whole source and
  // under the source without each phrase.
  std::vector<Query> AskForClues() {
    stage_ = Stage::kPlacing;
    const std::vector<Marks::Phrase> phrases =
        reading_->anchors.empty()
            ? std::vector<Marks::Phrase>()
            : marks_.ChoosePhrases(TokensOf(best().answer.text()));
    if (phrases.empty()) return Place({});
    phrases_ = phrases.size();
    std::vector<Query> queries;
    queries.reserve(2 * phrases_ + 1);
    for (const Marks::Phrase& phrase : phrases)
      queries.push_back({std::string(reading_->Of(phrase))});
    if (!rules_->can_steer) return queries;
    const std::string blank = StandIns(reading_->text, *rules_).TakeWord();
    queries.push_back({.source = reading_->text, .forced = best().answer.ids});
    for (const auto& [begin, end] : phrases) {
      queries.push_back(queries[phrases_]);
      queries.back().source.replace(begin, end - begin, blank);
    }
    return queries;
  }

  std::vector<Query> Place(absl::Span<const Answer> answers) {
    std::vector<Clue> clues;
    for (size_t i = 0; i < phrases_; ++i) {
      Clue& clue = clues.emplace_back(answers[i].text());
      if (!rules_->can_steer) continue;
      const std::vector<float>& hidden = answers[phrases_ + 1 + i].token_scores;
      clue.losses = answers[phrases_].token_scores;
      clue.losses.resize(std::min(clue.losses.size(), hidden.size()));
      for (size_t t = 0; t < clue.losses.size(); ++t)
        clue.losses[t] -= hidden[t];
    }
    std::optional<Pieces> pieces = Restore(best().answer.text(), clues);
    if (!pieces) return AskForRuns();
    for (Clue& clue : clues) clue.losses.clear();
    return Finish(*std::move(pieces), clues);
  }

  std::optional<Pieces> Restore(std::string_view translation,
                                absl::Span<const Clue> clues) const {
    std::optional<Pieces> pieces = marks_.Place(TokensOf(translation), clues);
    if (!pieces || !KeepsOrder(*pieces, *outline_)) return std::nullopt;
    return Keyed(*std::move(pieces));
  }

  Pieces Keyed(Pieces pieces) const {
    if (reading_->access_key == nullptr) return pieces;
    return WithAccessKey(pieces, *reading_->access_key, *outline_);
  }

  Pieces AsTyped() const {
    Pieces pieces;
    Copy(sentence_->core_, pieces);
    return pieces;
  }

  void Copy(std::string_view typed, Pieces& pieces) const {
    const size_t begin = OffsetOf(typed, outline_->text());
    pieces.Copy(begin, begin + typed.size());
  }

  // The check of what comes out, whose stand-ins are those of the reading.
  void Check(std::string_view translation) {
    std::vector<Warning>& warnings = sentence_->warnings_;
    AddWarnings(
        CheckTranslation(reading_->text, translation, rules_->languages),
        warnings);
    // Without protection, a repair may itself have changed a span.
    if (rules_->repair && !rules_->protect && reading_->anchors.empty()) {
      for (const Warning& warning : FindFaults(sentence_->core_, translation)) {
        if (warning.kind == Fault::kSpans) AddWarnings({warning}, warnings);
      }
    }
    for (const Reading::Anchor& anchor : reading_->anchors) {
      if (!anchor.code->IsVariable() || rules_->languages.target == "en")
        continue;
      const std::string name = outline_->NameOf(*anchor.code);
      if (HasEnglishEnding(name))
        AddWarnings({{Fault::kCopies, name}}, warnings);
    }
    for (const Reading::TermUse& term : reading_->terms) {
      if (!HasTerm(translation, term.target))
        AddWarnings({{Fault::kSpans, std::string(term.target)}}, warnings);
    }
  }

  std::vector<Query> Finish(Pieces pieces, absl::Span<const Clue> clues) {
    const std::vector<Alternative>& all = best().answer.translations;
    sentence_->versions_.push_back({std::move(pieces), all[0].score});
    for (const Alternative& other : absl::MakeConstSpan(all).subspan(1)) {
      if (!best().Misplaced(other.text).empty() || IsBlank(other.text))
        continue;
      if (std::optional<Pieces> restored = Restore(other.text, clues))
        sentence_->versions_.push_back({*std::move(restored), other.score});
    }
    sentence_->ended_ = best().answer.ended;
    Check(best().text);
    if (best().was_steered) AddWarnings(best().strangers, sentence_->warnings_);
    return {};
  }

  std::vector<Query> AskForRuns() {
    stage_ = Stage::kInRuns;
    size_t typed_at = OffsetOf(sentence_->core_, outline_->text());
    const size_t typed_end = typed_at + sentence_->core_.size();
    size_t read_at = 0;
    const auto add_run = [&](size_t typed_to, size_t read_to) {
      const std::string_view read =
          TrimBlank(reading_->Of(Marks::Phrase{read_at, read_to}));
      const std::string_view words = read.substr(
          std::min(read.find_first_not_of(" .,:;!?)"), read.size()));
      runs_.push_back({outline_->Between(typed_at, typed_to),
                       read.substr(0, read.size() - words.size()),
                       HasLetter(words) ? words : ""});
    };
    for (const Reading::Anchor& anchor : reading_->anchors) {
      add_run(anchor.code->begin, anchor.begin);
      typed_at = anchor.code->end;
      read_at = anchor.end;
    }
    const Repairs& repairs = reading_->repairs;
    add_run(typed_end,
            reading_->text.size() -
                (repairs.stop_added || repairs.stop_for_comma ? 1 : 0));
    std::vector<Query> queries;
    for (const Run& run : runs_) {
      if (!run.words.empty()) queries.push_back({std::string(run.words)});
    }
    if (reading_->anchors.empty() || queries.empty() ||
        queries.size() > kMostRuns)
      return GiveUp();
    return queries;
  }

  std::vector<Query> JoinRuns(absl::Span<const Answer> answers) {
    Pieces pieces;
    std::string translation;
    for (size_t i = 0; i < runs_.size(); ++i) {
      const auto& [typed, sign, words] = runs_[i];
      if (words.empty()) {
        Copy(typed, pieces);
        absl::StrAppend(&translation, typed);
      } else {
        const Answer& answer = answers.front();
        answers.remove_prefix(1);
        if (!answer.ended || IsBlank(answer.text())) return GiveUp();
        std::string text(sign);
        for (const Written& token :
             TokensOf(answer.text(), !words.ends_with('.')))
          absl::StrAppend(&text, token.gap, token.text);
        const std::string_view core = TrimBlank(typed);
        Copy({typed.begin(), core.begin()}, pieces);
        pieces.Write(text);
        Copy({core.end(), typed.end()}, pieces);
        absl::StrAppend(&translation, " ", text, " ");
      }
      if (i == reading_->anchors.size()) break;
      const Reading::Anchor& anchor = reading_->anchors[i];
      pieces.Copy(anchor.code->begin, anchor.code->end);
      absl::StrAppend(&translation, " ", reading_->Of(anchor), " ");
    }
    Check(translation);
    return FallBackTo(Keyed(std::move(pieces)));
  }

  std::vector<Query> GiveUp() {
    AddWarnings({{Fault::kCopies, TypedName()}}, sentence_->warnings_);
    return FallBackTo(AsTyped());
  }

  std::vector<Query> FallBackTo(Pieces pieces) {
    sentence_->versions_.push_back(
        {std::move(pieces), best().answer.translations[0].score});
    std::vector<Warning> warnings = {{Fault::kStructure, TypedName()}};
    for (const Code* code : best().misplaced)
      warnings.push_back({Fault::kSpans, outline_->NameOf(*code)});
    AddWarnings(warnings, sentence_->warnings_);
    return {};
  }

  std::string TypedName() const {
    const size_t begin = OffsetOf(sentence_->core_, outline_->text());
    return outline_->Name(begin, begin + sentence_->core_.size());
  }

  Sentence* sentence_;
  const Reading* reading_;
  const Outline* outline_;
  const TextRules* rules_;
  Attempts attempts_;
  Marks marks_;
  Stage stage_ = Stage::kSearching;
  size_t phrases_ = 0;
  std::vector<Run> runs_;  // One more than the reading has anchors.
};

Sentence::Sentence(std::string_view core, Reading reading,
                   const Outline& outline, const TextRules& rules)
    : core_(core),
      reading_(std::move(reading)),
      outline_(&outline),
      rules_(&rules) {}

Sentence::Sentence(Sentence&& other) noexcept = default;
Sentence& Sentence::operator=(Sentence&& other) noexcept = default;
Sentence::~Sentence() = default;

std::vector<Query> Sentence::Take(std::vector<Answer> answers) {
  std::vector<Query> queries = halves_ != nullptr
                                   ? TakeForHalf(std::move(answers))
                                   : TakeForWhole(std::move(answers));
  if (queries.empty()) {
    halves_ = nullptr;
    reading_ = {};
  }
  return queries;
}

std::vector<Query> Sentence::TakeForWhole(std::vector<Answer> answers) {
  if (rules_->repair) GiveOwnQuotes(reading_, *rules_, answers);
  std::vector<Query> queries;
  if (progress_ == nullptr) {
    progress_ = std::make_unique<Progress>(*this, std::move(answers[0]));
    queries = progress_->Search();
  } else {
    queries = progress_->Take(std::move(answers));
  }
  if (!queries.empty()) return queries;
  progress_ = nullptr;
  return AskForHalves();
}

std::vector<Query> Sentence::AskForHalves() {
  const auto has = [this](Fault kind) {
    return std::ranges::count(warnings_, kind, &Warning::kind) > 0;
  };
  // A translation that stopped at the caller's limit is meant to be short.
  if (is_half_ || !rules_->CutsClauses() || !rules_->MendsWording() ||
      reading_.quoting == Quoting::kCode ||
      std::ranges::none_of(warnings_, MayGoBetterInHalves) ||
      has(Fault::kStructure) || (!ended_ && !has(Fault::kRepeats)))
    return {};
  halves_ = std::make_unique<Halves>();
  for (const Clause& half :
       SplitInTwo(core_, reading_.edges, *outline_, *rules_)) {
    const std::string_view core = CoreOf(half.text, *outline_, *rules_);
    std::optional<Reading> reading;
    if (!core.empty())
      reading = ReadSentence(core, half.edges, *outline_, *rules_);
    if (!reading) return {};
    halves_->both.emplace_back(core, *std::move(reading), *outline_, *rules_)
        .is_half_ = true;
  }
  if (halves_->both.empty()) return {};
  return {{halves_->both[0].text()}};
}

std::vector<Query> Sentence::TakeForHalf(std::vector<Answer> answers) {
  auto& [both, next] = *halves_;
  std::vector<Query> queries = both[next].Take(std::move(answers));
  if (!queries.empty()) return queries;
  if (++next < both.size()) return {{both[next].text()}};
  JoinHalves();
  return {};
}

void Sentence::JoinHalves() {
  const Sentence& first = halves_->both[0];
  const Sentence& second = halves_->both[1];
  std::vector<Warning> warnings = first.warnings_;
  AddWarnings(second.warnings_, warnings);
  if (!first.ended_ || !second.ended_ || warnings.size() > warnings_.size() ||
      std::ranges::any_of(warnings, MayGoBetterInHalves))
    return;
  warnings_ = std::move(warnings);
  ended_ = true;
  versions_.clear();
  const auto copy = [this](const char* begin, const char* end, Pieces& pieces) {
    const char* text = outline_->text().data();
    pieces.Copy(begin - text, end - text);
  };
  for (size_t i = 0;
       i < std::min(first.versions_.size(), second.versions_.size()); ++i) {
    auto& [pieces, score] = versions_.emplace_back();
    copy(core_.begin(), first.core_.begin(), pieces);
    pieces.Append(first.versions_[i].pieces);
    copy(first.core_.end(), second.core_.begin(), pieces);
    pieces.Append(second.versions_[i].pieces);
    copy(second.core_.end(), core_.end(), pieces);
    score = (first.versions_[i].score + second.versions_[i].score) / 2;
  }
}

}  // namespace tokendrop
