#include "text/handling/parts.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/str_split.h"
#include "base/segmentation.h"
#include "base/unicode.h"
#include "text/tokens.h"
#include "text/words/boundaries.h"

namespace tokendrop {
namespace {

bool IsReadAsText(const Code& code) {
  return code.IsVariable() || code.kind == Part::kText ||
         code.kind == Part::kAccessKey;
}

// A copy of the same length for finding sentences in: a code is a word or
// spaces, and a break is line ends.
std::string AsProse(const Outline& outline, Splitting splitting) {
  std::string prose = outline.text();
  if (splitting == Splitting::kText) std::ranges::replace(prose, '\n', ' ');
  for (const Code& code : outline.codes) {
    const char filler = code.kind == Part::kBreak ? '\n'
                        : IsReadAsText(code)      ? 'x'
                                                  : ' ';
    std::fill_n(&prose[code.begin], code.end - code.begin, filler);
    if (filler == 'x' && code.kind != Part::kText) prose[code.begin] = 'X';
  }
  return prose;
}

// Lets `sentence` take in the pairs that open just before it, and those that
// close just after it.
std::string_view WithOwnTags(std::string_view sentence,
                             const Outline& outline) {
  const absl::Span<const Code> inside = outline.In(sentence);
  size_t begin = OffsetOf(sentence, outline.text());
  size_t end = begin + sentence.size();
  const auto touch = [&outline](size_t from, size_t to) {
    return outline.Between(from, to).find_first_not_of(' ') ==
           std::string_view::npos;
  };
  const Code* const first = outline.codes.data();
  for (const Code* code = inside.begin(); code != first; begin = code->begin) {
    --code;
    if ((code->kind != Part::kOpen && code->kind != Part::kMark) ||
        !touch(code->end, begin))
      break;
  }
  for (const Code* code = inside.end();
       code != first + outline.codes.size() && code->kind == Part::kClose &&
       touch(end, code->begin);
       ++code)
    end = code->end;
  return outline.Between(begin, end);
}

// Takes one copied thing off an end of `part`, if there is one.
bool Peel(std::string_view& part, const Outline& outline) {
  const absl::Span<const Code> codes = outline.In(part);
  if (codes.empty()) return false;
  const auto stands_alone = [&](const Code& code) {
    if (code.kind != Part::kOpen && code.kind != Part::kClose)
      return !IsReadAsText(code);
    const Code* partner = &outline.codes[code.partner];
    return partner < codes.begin() || partner >= codes.end();
  };
  const Code& front = codes.front();
  const Code& back = codes.back();
  const size_t begin = OffsetOf(part, outline.text());
  const bool at_back = back.end == begin + part.size();
  const bool wraps_all = at_back && front.kind == Part::kOpen &&
                         &outline.codes[front.partner] == &back;
  if (front.begin == begin && (wraps_all || stands_alone(front))) {
    part.remove_prefix(front.end - front.begin);
  } else if (at_back && stands_alone(back)) {
    part.remove_suffix(back.end - back.begin);
  } else {
    return false;
  }
  return true;
}

bool PeelBullet(std::string_view& part, const Outline& outline) {
  static const RE2 kBullet(
      R"((?:\d{1,3}[.)]|\(\d{1,3}\)|\(?[a-z]\)|[-*+•·–—>#]{1,6})[ \t]+)");
  std::string_view rest = part;
  if (!RE2::Consume(&rest, kBullet) ||
      !outline.In(part.substr(0, part.size() - rest.size())).empty())
    return false;
  part = rest;
  return true;
}

// A model copies "Loading...", and translates "Loading". Other labels, such as
// "Save as...", come out better with their dots.
bool PeelEllipsis(std::string_view& part, const Outline& outline) {
  static const RE2 kLabel(R"((\pL+ing)(?:\.\.\.|…))");
  std::string_view words;
  if (!RE2::FullMatch(part, kLabel, &words) ||
      !outline.In(part.substr(words.size())).empty())
    return false;
  part = words;
  return true;
}

// At the space nearest the middle, failing that at such a word boundary, and
// inside one huge word between two characters.
size_t MiddleOf(std::string_view part) {
  const size_t middle = StartOfCharacter(part, part.size() / 2);
  const size_t space = part.rfind(' ', middle);
  if (space != std::string_view::npos && space > middle / 2) return space;
  // Finding words is slow, and each half may be cut again.
  constexpr size_t kReach = 256;
  const size_t first =
      StartOfCharacter(part, middle - std::min(middle, kReach));
  const std::string_view near =
      part.substr(first, StartOfCharacter(part, middle + kReach) - first);
  size_t best = first;
  const auto distance = [middle](size_t at) {
    return std::max(at, middle) - std::min(at, middle);
  };
  for (const std::string_view word : SplitWords(near)) {
    if (distance(OffsetOf(word, part)) < distance(best))
      best = OffsetOf(word, part);
  }
  return best > first ? best : middle;
}

// The outermost pairs of a sentence.
struct Labels {
  struct Label {
    const Code* open;
    const Code* close;
    bool starts_low;
  };

  Labels(std::string_view core, const Outline& outline) {
    const absl::Span<const Code> codes = outline.In(core);
    size_t at = OffsetOf(core, outline.text());
    const size_t end = at + core.size();
    for (const Code* code = codes.begin(); code != codes.end(); ++code) {
      const Code* close = &outline.codes[code->partner];
      if (code->kind != Part::kOpen || close >= codes.end()) continue;
      has_other_words |= outline.HasWords(outline.Between(at, code->begin));
      std::string_view words = outline.Between(code->end, close->begin);
      while (!words.empty() && !IsLetterOrDigit(FirstCharacter(words)))
        TakeCharacter(words);
      all.push_back({code, close, IsLower(FirstCharacter(words))});
      at = close->end;
      code = close;
    }
    has_other_words |= outline.HasWords(outline.Between(at, end));
  }

  std::vector<Label> all;
  bool has_other_words = false;
};

}  // namespace

std::vector<std::string_view> SplitParts(const Outline& outline,
                                         const TextRules& rules,
                                         const CallContext& call) {
  const std::string prose = AsProse(outline, rules.splitting);
  const std::string& language = rules.languages.source;
  const auto stop = [&call] { return !call.Check().ok(); };
  std::vector<std::string_view> parts;
  if (rules.splitting != Splitting::kSentence) {
    parts = absl::StrSplit(prose, '\n', absl::SkipEmpty());
  } else {
    parts = rules.repair ? SplitCarelessText(prose, language, stop)
                         : SplitSentences(prose, language, stop);
  }
  for (std::string_view& part : parts) {
    const size_t begin = OffsetOf(part, prose);
    part = WithOwnTags(outline.Between(begin, begin + part.size()), outline);
  }
  return parts;
}

std::string_view CoreOf(std::string_view part, const Outline& outline,
                        const TextRules& rules) {
  do {
    part = outline.Trim(part);
  } while (Peel(part, outline) ||
           (rules.protect &&
            (PeelBullet(part, outline) || PeelEllipsis(part, outline))));
  return outline.HasWords(part) || (!rules.protect && outline.In(part).empty())
             ? part
             : part.substr(0, 0);
}

std::vector<std::string_view> SplitLabels(std::string_view core,
                                          const Outline& outline) {
  const Labels labels(core, outline);
  const bool are_titles =
      !labels.has_other_words &&
      std::ranges::none_of(labels.all, &Labels::Label::starts_low);
  std::vector<std::string_view> parts;
  size_t at = OffsetOf(core, outline.text());
  const size_t end = at + core.size();
  for (size_t i = 1; i < labels.all.size(); ++i) {
    const Labels::Label& last = labels.all[i - 1];
    const Labels::Label& next = labels.all[i];
    const std::string_view gap =
        outline.Between(last.close->end, next.open->begin);
    const bool are_links = last.open->is_link && next.open->is_link;
    const bool are_listed =
        !labels.has_other_words ||
        (!next.starts_low && std::ranges::all_of(ToUtf32(gap), [](char32_t c) {
          return IsBlank(c) || IsAmong(c, U"|·•");
        }));
    if (!are_titles && !(are_links && are_listed)) continue;
    parts.push_back(outline.Between(at, last.close->end));
    at = next.open->begin;
  }
  if (!parts.empty()) parts.push_back(outline.Between(at, end));
  return parts;
}

size_t CutPoint(std::string_view core, const Outline& outline) {
  const size_t begin = OffsetOf(core, outline.text());
  const size_t cut = MiddleOf(core);
  const absl::Span<const Code> before = outline.In(core.substr(0, cut));
  if (before.empty() || before.back().end <= begin + cut) return cut;
  const Code& code = before.back();
  if (code.begin > begin) return code.begin - begin;
  return code.end < begin + core.size() ? code.end - begin : 0;
}

}  // namespace tokendrop
