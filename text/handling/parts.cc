#include "text/handling/parts.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/segmentation.h"
#include "base/unicode.h"
#include "text/handling/boundaries.h"
#include "text/handling/repairs.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

bool IsWord(const Mask& mask) { return mask.role <= Mask::kCount; }

// A copy of the same length for finding sentences in: a mask is a word or
// spaces, and a block's tag a line break.
std::string AsProse(const MaskedText& masked, Markup markup) {
  std::string prose = masked.text;
  if (markup == Markup::kHtml)
    std::ranges::replace_if(
        prose, [](char c) { return c == '\n' || c == '\r'; }, ' ');
  for (const Mask& mask : masked.masks) {
    const char* word = mask.role == Mask::kPassed ? "unk" : "Xxx";
    prose.replace(mask.at, kMasked.size(),
                  mask.role == Mask::kBreak ? "\n\n\n"
                  : IsWord(mask)            ? word
                                            : "   ");
  }
  return prose;
}

// Lets `sentence` take in the tags next to it that belong to words inside it.
std::string_view WithOwnTags(std::string_view sentence,
                             const MaskedText& masked) {
  const std::string_view text = masked.text;
  size_t begin = OffsetOf(sentence, text);
  size_t end = begin + sentence.size();
  const auto has_only_tags = [&](size_t from, size_t to) {
    const std::string_view gap =
        text.substr(from, std::min<size_t>(to - from, 64));
    const absl::Span<const Mask> masks = masked.In(gap);
    return gap.size() == to - from &&
           masks.size() * kMasked.size() + std::ranges::count(gap, ' ') ==
               gap.size() &&
           std::ranges::all_of(masks, [](const Mask& mask) {
             return mask.role == Mask::kOpen || mask.role == Mask::kClose;
           });
  };
  for (const Mask& mask : masked.In(sentence)) {
    if (mask.role == Mask::kClose && mask.partner < begin &&
        has_only_tags(mask.partner, begin))
      begin = mask.partner;
    if (mask.role == Mask::kOpen && mask.partner >= end &&
        has_only_tags(end, mask.partner))
      end = mask.partner + kMasked.size();
  }
  return text.substr(begin, end - begin);
}

// Takes one copied thing off an end of `part`, if there is one.
bool Peel(std::string_view& part, const MaskedText& masked) {
  const absl::Span<const Mask> masks = masked.In(part);
  if (masks.empty()) return false;
  const auto stands_alone = [&](const Mask& mask) {
    const bool is_paired =
        mask.role == Mask::kOpen || mask.role == Mask::kClose;
    return is_paired ? mask.partner < masks.front().at ||
                           mask.partner > masks.back().at
                     : !IsWord(mask);
  };
  const bool at_front = part.starts_with(kMasked);
  const bool at_back = part.ends_with(kMasked);
  const bool wraps_all = at_back && masks.front().role == Mask::kOpen &&
                         masks.front().partner == masks.back().at;
  if (at_front && (wraps_all || stands_alone(masks.front()))) {
    part.remove_prefix(kMasked.size());
  } else if (at_back && stands_alone(masks.back())) {
    part.remove_suffix(kMasked.size());
  } else {
    return false;
  }
  return true;
}

}  // namespace

std::vector<std::string_view> SplitParts(const MaskedText& masked,
                                         const TextRules& rules, bool split,
                                         const CallContext& call) {
  const std::string_view text = masked.text;
  std::vector<std::string_view> parts;
  if (!split) {
    size_t at = 0;
    for (const Mask& mask : masked.masks) {
      if (mask.role != Mask::kBreak) continue;
      parts.push_back(text.substr(at, mask.at - at));
      at = mask.at + kMasked.size();
    }
    parts.push_back(text.substr(at));
    return parts;
  }
  const std::string prose = AsProse(masked, rules.markup);
  const auto stop = [&call] { return !call.Check().ok(); };
  for (const std::string_view found :
       rules.repair ? SplitCarelessText(prose, rules.language, stop)
                    : SplitSentences(prose, rules.language, stop)) {
    std::string_view part =
        WithOwnTags(text.substr(OffsetOf(found, prose), found.size()), masked);
    if (!parts.empty() &&
        part.data() < parts.back().data() + parts.back().size())
      part.remove_prefix(parts.back().data() + parts.back().size() -
                         part.data());
    parts.push_back(part);
  }
  return parts;
}

std::string_view CoreOf(std::string_view part, const MaskedText& masked,
                        const TextRules& rules) {
  static const RE2 kBullet(
      R"((?:\d{1,3}[.)]|\(\d{1,3}\)|\(?[a-z]\)|[-*+•·–—>#]{1,6})[ \t]+)");
  for (bool peeled = true; peeled;) {
    part = TrimBlank(part);
    peeled =
        Peel(part, masked) || (rules.protect && RE2::Consume(&part, kBullet));
  }
  const absl::Span<const Mask> masks = masked.In(part);
  const bool has_language =
      HasLetter(part) ||
      std::ranges::count(masks, Mask::kPassed, &Mask::role) > 0;
  return has_language || (!rules.protect && masks.empty()) ? part
                                                           : part.substr(0, 0);
}

}  // namespace tokendrop
