#include "text/handling/placement.h"

#include <algorithm>
#include <utility>

#include "base/unicode.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

constexpr size_t kMostPhrases = 16;

// `character` if it is a space, which may be one that does not break.
std::string_view IfSpace(std::string_view character) {
  const char32_t c = FirstCharacter(character);
  return c == ' ' || (c >= 0xa0 && IsBlank(c) && !IsInvisible(c)) ? character
                                                                  : "";
}

std::string_view SpaceAtEnd(std::string_view text) {
  if (text.empty()) return {};
  return IfSpace(text.substr(StartOfCharacter(text, text.size() - 1)));
}

std::string_view SpaceAtStart(std::string_view text) {
  std::string_view rest = text;
  if (!rest.empty()) TakeCharacter(rest);
  return IfSpace({text.begin(), rest.begin()});
}

// Writes the tokens of a translation with their gaps, and the marks among them.
class MarkWriter {
 public:
  MarkWriter(const Reading& reading, absl::Span<const Written> tokens,
             Arrange arrange)
      : reading_(&reading), tokens_(tokens), arrange_(std::move(arrange)) {}

  Pieces Take() && { return std::move(pieces_); }

  // False if a pair is left with no word.
  bool Write(absl::Span<const Mark> marks, Window window,
             std::string_view words) {
    const std::optional<Placed> placed =
        marks.empty() ? Placed() : arrange_(marks, window, words);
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
    if (mark.LeansForward() && token_follows) {
      if (mark.space_before == " ") WriteGap();
      gaps_ = next_ + 1;
    }
    if (!has_space_ && next_ > 0) WriteText(mark.space_before);
    WriteCode(mark.code);
    if (!token_follows) return;
    const Written& token = tokens_[next_];
    if (IsInWord(FirstCharacter(token.word))) WriteText(mark.space_after);
    if (has_space_ ||
        (mark.code->kind == Part::kSpace && mark.space_after.empty()))
      gaps_ = next_ + 1;
  }

  const Reading* reading_;
  absl::Span<const Written> tokens_;
  Arrange arrange_;  // Empty if there are no marks.
  Pieces pieces_;
  size_t next_ = 0;  // The first token that is not written yet.
  size_t gaps_ = 0;  // How many tokens have had their gap.
  bool has_space_ = false;
};

}  // namespace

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
              .space_before = SpaceAtEnd(typed.substr(0, code.begin)),
              .space_after = SpaceAtStart(typed.substr(code.end))};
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
    } else if (code.kind == Part::kAttached && mark.space_before.empty()) {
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
  MarkWriter writer(
      *reading_, tokens,
      marks_.empty() ? Arrange() : ArrangerFor(*reading_, tokens, clues));
  if (!writer.Write(marks_, {0, tokens.size()}, reading_->text))
    return std::nullopt;
  return std::move(writer).Take();
}

}  // namespace tokendrop
