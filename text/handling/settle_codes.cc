// A parser knows what a code is. What it means to a sentence follows from its
// neighbours and from the model's vocabulary. In brackets, the codes of
// "<x/> sent 5 × 10⁶ of %d.%d to Ωmega":
//
//   parsed      [<x/>] sent 5 × 10[⁶] of [%d].[%d] to Ωmega
//   unreadable  [<x/>] sent [5 × 10][⁶] of [%d].[%d] to [Ωmega]
//   in place    <x/> stands where a word would, so it is one
//   joined      [<x/>] sent [5 × 10⁶] of [%d.%d] to [Ωmega]

#include "text/handling/settle_codes.h"

#include <unicode/uchar.h>

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/unicode.h"
#include "text/handling/repairs.h"
#include "text/spans.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

// Finds what the vocabulary cannot spell: a letter with its word, a sign of
// mathematics or money with its numbers, and any other sign alone.
class UnreadableFinder {
 public:
  UnreadableFinder(const Outline& outline, const TextRules& rules, size_t most)
      : outline_(&outline), rules_(&rules), most_(most) {}

  // All codes. It stops soon after the most that there may be.
  std::vector<Code> Run() && {
    size_t at = 0;
    for (const Code& code : outline_->codes) {
      Search(outline_->Between(at, code.begin));
      codes_.push_back(code);
      at = code.end;
    }
    Search(outline_->Between(at, outline_->text().size()));
    return std::move(codes_);
  }

 private:
  static bool IsPartOfWord(char32_t c) {
    return IsInWord(c) || c == 0x200c || c == 0x200d;  // The joiners.
  }

  static size_t NumberAtEnd(std::string_view text) {
    const std::string_view word = WordAtEnd(absl::StripSuffix(text, " "));
    return word.empty() || HasLetter(word) ? 0 : text.end() - word.begin();
  }
  static size_t NumberAtStart(std::string_view text) {
    const std::string_view word = WordAtStart(absl::StripPrefix(text, " "));
    return word.empty() || HasLetter(word) ? 0 : word.end() - text.begin();
  }

  bool IsUnreadable(char32_t c) const {
    if (IsMask(c)) return true;
    return rules_->protect && !rules_->lexicon.Reads(c) &&
           (!rules_->repair || rules_->lexicon.Fold(c).empty());
  }

  void Search(std::string_view text) {
    const size_t offset = OffsetOf(text, outline_->text());
    size_t floor = 0;
    for (std::string_view rest = text;
         !rest.empty() && codes_.size() <= most_;) {
      const size_t begin = OffsetOf(rest, text);
      const char32_t c = TakeCharacter(rest);
      if (!IsUnreadable(c)) continue;
      Code code = Around(text, c, floor, {begin, OffsetOf(rest, text)});
      rest = text.substr(code.end);
      const std::string_view gap = text.substr(floor, code.begin - floor);
      const bool is_word = code.kind == Part::kWord;
      if (is_word &&
          rules_->lexicon.Reads(text.substr(code.begin, code.end - code.begin)))
        continue;
      // A phrase in another script is one variable.
      if (is_word && floor > 0 && (gap.empty() || gap == " ") &&
          codes_.back().kind == Part::kWord) {
        codes_.back().end = offset + code.end;
      } else {
        codes_.push_back({offset + code.begin, offset + code.end, code.kind});
      }
      floor = code.end;
    }
  }

  // Widens `code`, which is the character `c` of `text`.
  Code Around(std::string_view text, char32_t c, size_t floor,
              Code code) const {
    if (IsInWord(c)) {
      while (code.begin > floor &&
             IsPartOfWord(LastCharacter(text.substr(0, code.begin))))
        code.begin = StartOfCharacter(text, code.begin - 1);
      for (std::string_view rest = text.substr(code.end);
           !rest.empty() && IsPartOfWord(TakeCharacter(rest));)
        code.end = OffsetOf(rest, text);
    }
    if (IsInWord(c) || IsLetterOrDigit(c)) return code;
    code.kind = rules_->protect ? Part::kSign : Part::kText;
    if ((U_GET_GC_MASK(static_cast<UChar32>(c)) &
         (U_GC_SM_MASK | U_GC_SC_MASK)) == 0 &&
        c != '^')
      return code;
    const size_t before = NumberAtEnd(text.substr(floor, code.begin - floor));
    const size_t after = NumberAtStart(text.substr(code.end));
    if (before + after == 0) return code;
    return {code.begin - before, code.end + after, Part::kNumber};
  }

  const Outline* outline_;
  const TextRules* rules_;
  size_t most_;
  std::vector<Code> codes_;
};

// The variable that a plural form counts by: "#", or one that is named like a
// number, or a number, or one with no name.
void ChooseCounter(Outline& outline) {
  Code* best = nullptr;
  int best_rank = 0;
  for (Code& code : outline.codes) {
    if (!code.IsVariable()) continue;
    const std::string name = outline.NameOf(code);
    const bool is_count = absl::StrContainsIgnoreCase(name, "count");
    const int rank = name == "#"                               ? 4
                     : NamesANumber(name) && is_count          ? 3
                     : code.kind == Part::kNumber              ? 2
                     : IsFilledInOrder(name) || name == "%1$s" ? 1
                                                               : 0;
    if (rank > std::exchange(best_rank, std::max(best_rank, rank)))
      best = &code;
  }
  if (best == nullptr) return;
  best->kind = Part::kNumber;
  best->counts = true;
}

bool IsUnseen(const Code& code) {
  return code.kind == Part::kMark || code.kind == Part::kOpen ||
         code.kind == Part::kClose || code.kind == Part::kAccessKey;
}

// Settles each code by what stands around it, from the first to the last.
class PlaceReader {
 public:
  PlaceReader(const Outline& outline, const TextRules& rules)
      : outline_(&outline), rules_(&rules), codes_(outline.codes) {}

  std::vector<Code> Run() && {
    for (; next_ < codes_.size(); ++next_) {
      Code code = codes_[next_];
      if (code.kind == Part::kOpen && HoldsAnIndex(code)) {
        code = {code.begin, codes_[++next_].end, Part::kAttached,
                code.in_order};
      }
      const std::string_view before = TextBefore(code);
      if (line_start_ == 0) line_start_ = FirstCharacter(TrimBlank(before));
      line_size_ += before.size();
      if (code.kind == Part::kOpaque) code.kind = KindOfOpaque(code);
      if (code.kind == Part::kLineBreak)
        code.kind = SentenceGoesOn(code) ? Part::kSpace : Part::kBreak;
      if (code.kind == Part::kAttached) Attach(code);
      if (code.kind == Part::kAccessKey) ReadAccessKey(code);
      if (code.kind == Part::kBreak) line_start_ = 0;
      if (code.IsVariable() && line_start_ == 0) line_start_ = 'X';
      if (code.kind == Part::kBreak || code.kind == Part::kSpace)
        line_size_ = 0;
      settled_.push_back(code);
    }
    return std::move(settled_);
  }

 private:
  // Up to the next code on that side.
  std::string_view TextBefore(const Code& code) const {
    return outline_->Between(settled_.empty() ? 0 : settled_.back().end,
                             code.begin);
  }
  std::string_view TextAfter(const Code& code) const {
    return outline_->Between(code.end, next_ + 1 < codes_.size()
                                           ? codes_[next_ + 1].begin
                                           : outline_->text().size());
  }

  // The nearest that a reader sees on one side of a code.
  struct Neighbour {
    char32_t c = 0;  // '0' for a variable; 0 at the end of a line.
    bool is_apart = false;
    std::string_view word;
  };
  static constexpr size_t kReach = 8;  // In codes.

  Neighbour Before(const Code& code) const {
    Neighbour found;
    size_t end = code.begin;
    for (size_t i = settled_.size(); settled_.size() - i < kReach;) {
      const std::string_view gap =
          outline_->Between(i > 0 ? settled_[i - 1].end : 0, end);
      const std::string_view text = TrimBlank(gap);
      found.is_apart |= !gap.empty() && IsBlank(LastCharacter(gap));
      if (!text.empty())
        return {LastCharacter(text), found.is_apart, WordAtEnd(text)};
      if (i-- == 0) break;
      if (settled_[i].IsVariable()) return {'0', found.is_apart};
      if (!IsUnseen(settled_[i])) break;
      end = settled_[i].begin;
    }
    return found;
  }

  Neighbour After(const Code& code) const {
    Neighbour found;
    size_t begin = code.end;
    for (size_t i = next_ + 1; i - next_ <= kReach; ++i) {
      const std::string_view gap = outline_->Between(
          begin, i < codes_.size() ? codes_[i].begin : outline_->text().size());
      const std::string_view text = TrimBlank(gap);
      found.is_apart |= !gap.empty() && IsBlank(FirstCharacter(gap));
      if (!text.empty()) return {FirstCharacter(text), found.is_apart};
      if (i == codes_.size()) break;
      if (codes_[i].IsVariable()) return {'0', found.is_apart};
      if (!IsUnseen(codes_[i])) break;
      begin = codes_[i].end;
    }
    return found;
  }

  // As the pair in "10<g>3</g>", which the model must not read as 103.
  bool HoldsAnIndex(const Code& open) const {
    const std::string_view content = TextAfter(open);
    return next_ + 1 < codes_.size() &&
           codes_[next_ + 1].kind == Part::kClose &&
           codes_[next_ + 1].pair == open.pair && !content.empty() &&
           content.size() <= 8 && !HasLetter(content) &&
           std::ranges::any_of(content, absl::ascii_isdigit) &&
           !absl::StrContains(content, ' ') &&
           IsInWord(LastCharacter(TextBefore(open)));
  }

  Part::Kind KindOfOpaque(const Code& code) const {
    const Neighbour before = Before(code);
    const Neighbour after = After(code);
    const bool touches_before =
        before.c != 0 && !before.is_apart && !IsAmong(before.c, U"([\"'“‘„«");
    const bool touches_after = IsLetterOrDigit(after.c) && !after.is_apart;
    if (touches_before && touches_after) return Part::kSpace;
    if (touches_before || touches_after) return Part::kSign;
    const bool starts_sentence = before.c == 0 || IsAmong(before.c, U".!?");
    return starts_sentence && (after.c == 0 || IsUpper(after.c)) ? Part::kSign
                                                                 : Part::kWord;
  }

  bool SentenceGoesOn(const Code& line_break) const {
    constexpr size_t kFullLine = 40;
    const Neighbour before = Before(line_break);
    const Neighbour after = After(line_break);
    if ((!IsLetterOrDigit(before.c) && !IsAmong(before.c, U",)\"'”’")) ||
        !IsLetterOrDigit(after.c))
      return false;
    if (rules_->languages.source == "en" &&
        IsListed(before.word,
                 "a an and at by for from is of or that the to with"))
      return true;
    // A list in lower case has short lines, and starts with no capital.
    const bool is_prose = line_size_ >= kFullLine ||
                          (IsUpper(line_start_) && line_size_ >= kFullLine / 5);
    return IsLower(after.c) ? is_prose
                            : !IsUpper(after.c) && line_size_ >= kFullLine;
  }

  // With a number, a symbol or a variable, it is one variable. An ordinary word
  // is translated, and keeps it as a footnote's mark.
  void Attach(Code& code) const {
    const std::string_view before = TextBefore(code);
    const std::string_view word = WordAtEnd(before);
    const bool follows_variable =
        before.empty() && !settled_.empty() && settled_.back().IsVariable();
    const bool is_symbol =
        !word.empty() && (CountLetters(word) < 2 || Uppercase(word) == word ||
                          IsListed(word, "cm dm ft km mm yd"));
    const std::string_view after = WordAtStart(TextAfter(code));
    if (!follows_variable && !is_symbol &&
        (after.empty() || CountLetters(word) > 4))
      return;
    code.begin -= word.size();
    code.kind = HasLetter(word) ? Part::kWord : Part::kNumber;
  }

  // "user_name" is made of two words, and "win_dow" is one.
  void ReadAccessKey(Code& code) const {
    const std::string_view before = WordAtEnd(TextBefore(code));
    const std::string_view after = WordAtStart(TextAfter(code));
    if (before.empty() || outline_->NameOf(code) != "_") return;
    const Lexicon& lexicon = rules_->lexicon;
    const bool are_words = before.size() > 2 && after.size() > 2 &&
                           lexicon.IsCommon(before) && lexicon.IsCommon(after);
    const bool is_word = lexicon.RarityOf(absl::StrCat(before, after)) <
                         lexicon.RarityOf(before) + lexicon.RarityOf(after) - 1;
    if (IsUpper(FirstCharacter(before)) || (is_word && !are_words)) return;
    code = {code.begin - before.size(), code.end + after.size(), Part::kWord};
  }

  const Outline* outline_;
  const TextRules* rules_;
  absl::Span<const Code> codes_;
  size_t next_ = 0;
  std::vector<Code> settled_;
  char32_t line_start_ = 0;  // The first character since the last break.
  size_t line_size_ = 0;
};

// How much of `run`, which touches a variable, belongs to it: all of "file_" or
// ".txt", or else a `word` such as the "2" of "2%s" or the "px" of "%dpx".
size_t TouchingSize(std::string_view run, std::string_view word) {
  const bool is_name =
      run.find_first_of("_\\=") != std::string_view::npos ||
      (run.size() > 2 && run.size() <= 5 && run[0] == '.' &&
       std::ranges::all_of(run.substr(1), absl::ascii_islower));
  if (is_name) return run.size();
  return CountLetters(word) <= 2 ? word.size() : 0;
}

void TakeInTouchingText(const Outline& outline, size_t floor, size_t ceiling,
                        Code& code) {
  const auto is_in_name = [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("_.\\=", c);
  };
  const std::string_view before = outline.Between(floor, code.begin);
  const std::string_view after = outline.Between(code.end, ceiling);
  std::string_view run = {after.begin(),
                          std::ranges::find_if_not(after, is_in_name)};
  run = run.substr(0, run.find_last_not_of('.') + 1);
  code.end += TouchingSize(run, WordAtStart(after));
  run = {std::find_if_not(before.rbegin(), before.rend(), is_in_name).base(),
         before.end()};
  code.begin -= TouchingSize(run, WordAtEnd(before));
}

// Variables with no space and no word between them are one.
void JoinTouchingVariables(Outline& outline) {
  std::vector<Code> joined;
  const auto is_glue = [](std::string_view text) {
    return text.size() <= 8 && CountLetters(text) <= 2 &&
           std::ranges::all_of(text, absl::ascii_isgraph);
  };
  for (size_t i = 0; i < outline.codes.size(); ++i) {
    Code code = outline.codes[i];
    while (code.IsVariable() && i + 1 < outline.codes.size()) {
      const Code& next = outline.codes[i + 1];
      if (!next.IsVariable() || !is_glue(outline.Between(code.end, next.begin)))
        break;
      if (next.kind == Part::kWord) code.kind = Part::kWord;
      code.end = next.end;
      code.in_order = code.in_order || next.in_order;
      code.counts = false;
      ++i;
    }
    if (code.IsVariable()) {
      TakeInTouchingText(outline, joined.empty() ? 0 : joined.back().end,
                         i + 1 < outline.codes.size()
                             ? outline.codes[i + 1].begin
                             : outline.text().size(),
                         code);
    }
    joined.push_back(code);
  }
  outline.codes = std::move(joined);
}

// A half with no partner, or with one across another pair's edge, becomes a
// mark. So does each pair around it, which could else move it out of order.
void MatchPairs(std::vector<Code>& codes) {
  std::vector<size_t> open;
  std::map<int, size_t> depth_of;
  size_t spoilt = 0;  // So many of the outermost open pairs.
  for (size_t i = 0; i < codes.size(); ++i) {
    Code& code = codes[i];
    if (code.kind == Part::kOpen) {
      depth_of[code.pair] = open.size();
      open.push_back(i);
      code.kind = Part::kMark;
    }
    if (code.kind != Part::kClose) continue;
    const auto depth = depth_of.find(code.pair);
    const bool is_open = depth != depth_of.end() &&
                         depth->second < open.size() &&
                         codes[open[depth->second]].pair == code.pair;
    if (!is_open || depth->second + 1 < open.size()) spoilt = open.size();
    if (is_open && depth->second >= spoilt) {
      code.partner = open.back();
      codes[code.partner].kind = Part::kOpen;
      codes[code.partner].partner = i;
    } else {
      code.kind = Part::kMark;
    }
    if (is_open) open.resize(depth->second);
    spoilt = std::min(spoilt, open.size());
  }
}

}  // namespace

absl::Status SettleCodes(Outline& outline, const TextRules& rules,
                         size_t most) {
  if (outline.count) ChooseCounter(outline);
  outline.codes = UnreadableFinder(outline, rules, most).Run();
  if (outline.codes.size() > most) return TooManyCodes(kMaxCodes);
  if (outline.codes.empty()) return absl::OkStatus();
  outline.codes = PlaceReader(outline, rules).Run();
  JoinTouchingVariables(outline);
  MatchPairs(outline.codes);
  return absl::OkStatus();
}

}  // namespace tokendrop
