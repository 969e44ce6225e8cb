#include "text/handling/reading.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/unicode.h"
#include "text/number_words.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

// Models copy these best. None is a common word of a language.
constexpr std::string_view kWordStandIns = "X Z Q J K W V H G F B M N P R T";
constexpr std::string_view kNumberStandIns =
    "23 47 68 35 52 79 84 26 41 63 58 73 92 37";

constexpr size_t kMostCodesInASentence = 200;

// Goes through the tokens of a repaired sentence once, and writes its reading.
class SentenceReader {
 public:
  SentenceReader(Reading& reading, std::string_view repaired,
                 const Outline& outline, const TextRules& rules)
      : reading_(&reading),
        repaired_(repaired),
        tokens_(SplitTokens(repaired)),
        outline_(&outline),
        rules_(&rules),
        stand_ins_(repaired, rules) {}

  // Each of `codes` has a mask in the sentence. False if the stand-ins run out.
  bool Run(absl::Span<const Code* const> codes) {
    shows_count_ = std::ranges::any_of(codes, &Code::counts) &&
                   stand_ins_.Take(*outline_->count);
    size_t at = 0;
    for (size_t i = 0; i < tokens_.size();) {
      const size_t begin = OffsetOf(tokens_[i], repaired_);
      AddGap(repaired_.substr(at, begin - at));
      const Glossary::Match term = TermAt(i);
      i += std::max<size_t>(term.tokens, 1);
      at = OffsetOf(tokens_[i - 1], repaired_) + tokens_[i - 1].size();
      const std::string_view words = repaired_.substr(begin, at - begin);
      if (IsMask(FirstCharacter(words))) {
        AddCode(*codes.front());
        codes.remove_prefix(1);
      } else if (term.tokens > 0) {
        AddTerm(words, term.target);
      } else {
        AddWords(words);
      }
    }
    if (text().ends_with(' ')) TakeBackSpace();
    return !ran_out_;
  }

 private:
  std::string& text() { return reading_->text; }

  Glossary::Match TermAt(size_t i) const {
    if (rules_->glossaries.empty()) return {};
    const auto rest = absl::MakeConstSpan(tokens_).subspan(i);
    for (const auto& glossary : rules_->glossaries) {
      const Glossary::Match match =
          glossary->AtStartOf(rest, reading_->repairs.in_capitals);
      if (match.tokens > 0 && std::ranges::none_of(rest.first(match.tokens),
                                                   IsMask, FirstCharacter))
        return match;
    }
    return {};
  }

  // A code that is left out takes one of the spaces around it along.
  void AddGap(std::string_view gap) {
    if (gap.empty()) return;
    if (!follows_code_ || (!text().empty() && !text().ends_with(' ')))
      text() += gap;
    follows_code_ = false;
  }

  void TakeBackSpace() {
    text().pop_back();
    for (Reading::Anchor& anchor : std::views::reverse(reading_->anchors)) {
      if (anchor.end <= text().size()) break;
      anchor.begin = anchor.end = text().size();
    }
  }

  // Returns where they begin.
  size_t AddWords(std::string_view words) {
    if (parts_words_ && IsInWord(LastCharacter(text())) &&
        IsInWord(FirstCharacter(words)))
      text() += ' ';
    if (follows_code_ && text().ends_with(' ') &&
        IsListed(words, ". , ! ? ; :"))
      TakeBackSpace();
    parts_words_ = follows_code_ = false;
    text() += words;
    return text().size() - words.size();
  }

  size_t AddStandIn(const std::string& word) {
    ran_out_ = ran_out_ || word.empty();
    parts_words_ = true;
    const size_t begin = AddWords(word);
    parts_words_ = true;
    return begin;
  }

  void AddTerm(std::string_view words, std::string_view target) {
    const bool is_stand_in = !rules_->lexicon.Writes(target);
    const size_t begin =
        is_stand_in ? AddStandIn(stand_ins_.TakeWord()) : AddWords(words);
    reading_->terms.push_back({begin, text().size(), target, is_stand_in});
  }

  void AddCode(const Code& code) {
    if (code.kind == Part::kText) {
      AddWords(outline_->Between(code.begin, code.end));
      return;
    }
    if (code.IsVariable()) {
      const size_t begin = AddStandIn(
          code.counts && shows_count_  ? absl::StrCat(*outline_->count)
          : code.kind == Part::kNumber ? stand_ins_.TakeNumber()
                                       : stand_ins_.TakeWord());
      reading_->anchors.push_back({&code, begin, text().size()});
      return;
    }
    // "<b>W</b>ord" is one word, but "<b>Note</b><i>Text</i>" is two.
    const char32_t next =
        FirstCharacter(std::string_view(outline_->text()).substr(code.end));
    if (code.kind == Part::kSign || code.kind == Part::kAttached ||
        (IsUpper(next) && !IsUpper(LastCharacter(text()))))
      parts_words_ = true;
    reading_->anchors.push_back({&code, text().size(), text().size()});
    if (code.kind == Part::kSpace && !text().ends_with(' ')) text() += ' ';
    follows_code_ = true;
  }

  Reading* reading_;
  std::string_view repaired_;
  std::vector<std::string_view> tokens_;
  const Outline* outline_;
  const TextRules* rules_;
  StandIns stand_ins_;
  bool shows_count_ = false;
  bool ran_out_ = false;
  bool follows_code_ = false;  // One that the model does not read.
  bool parts_words_ = false;   // The next word must not touch the last.
};

}  // namespace

std::optional<Reading> ReadSentence(std::string_view core, Edges edges,
                                    const Outline& outline,
                                    const TextRules& rules) {
  if (outline.In(core).size() > kMostCodesInASentence) return std::nullopt;
  Reading reading{.edges = edges, .quoting = QuotingOf(core)};
  std::vector<const Code*> masked;
  std::string text;
  size_t at = OffsetOf(core, outline.text());
  const size_t end = at + core.size();
  for (const Code& code : outline.In(core)) {
    text += outline.Between(at, code.begin);
    at = code.end;
    if (code.kind == Part::kAccessKey && reading.access_key == nullptr) {
      reading.access_key = &code;
      continue;
    }
    text += code.IsVariable() || code.kind == Part::kText ? kMasked : kHidden;
    masked.push_back(&code);
  }
  text += outline.Between(at, end);
  if (outline.flows) absl::RemoveExtraAsciiWhitespace(&text);
  // No stop stays inside or next to a pair, as in "*sits down*".
  const absl::Span<const Code> last = outline.In(outline.Between(
      outline.In(core).empty() ? end : outline.In(core).back().begin,
      std::min(end + 1, outline.text().size())));
  const bool ends_in_pair = !text.ends_with('.') && !last.empty() &&
                            last.back().kind == Part::kClose &&
                            last.back().end >= end;
  if (rules.repair)
    reading.repairs = Repair(text, rules, edges, reading.quoting);
  reading.repairs.stop_added |=
      ends_in_pair && text.ends_with('.') && edges.end == Edges::kOwn;
  if (masked.empty() && rules.glossaries.empty()) {
    reading.text = std::move(text);
  } else if (!SentenceReader(reading, text, outline, rules).Run(masked)) {
    return std::nullopt;
  }
  return reading;
}

StandIns::StandIns(std::string_view text, const TextRules& rules)
    : text_(text),
      rules_(&rules),
      tokens_(SplitTokens(text)),
      words_(kWordStandIns),
      numbers_(kNumberStandIns) {}

bool StandIns::Take(int number) {
  taken_ = absl::StrCat(number);
  return std::ranges::count(tokens_, taken_) == 0 &&
         rules_->lexicon.Reads(taken_) && rules_->lexicon.Writes(taken_);
}

std::string StandIns::Take(std::string_view& left) {
  while (!left.empty()) {
    const std::string_view word = left.substr(0, left.find(' '));
    left.remove_prefix(std::min(word.size() + 1, left.size()));
    const bool may_occur =
        HasLetter(word)
            ? std::ranges::any_of(tokens_,
                                  [word](std::string_view token) {
                                    return absl::EqualsIgnoreCase(token, word);
                                  })
            : word == taken_ || MayYield(text_, word, rules_->languages.source);
    if (!may_occur && rules_->lexicon.Reads(word) &&
        rules_->lexicon.Writes(word))
      return std::string(word);
  }
  return "";
}

}  // namespace tokendrop
