#include "text/handling/masked_text.h"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "base/segmentation.h"
#include "base/unicode.h"
#include "text/entities.h"
#include "text/handling/repairs.h"
#include "text/markup.h"
#include "text/spans.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

// The word around the character from `begin` to `end`.
Span WordAround(std::string_view text, size_t begin, size_t end,
                size_t earliest) {
  while (begin > earliest && IsInWord(LastCharacter(text.substr(0, begin))))
    begin = StartOfCharacter(text, begin - 1);
  for (std::string_view rest = text.substr(end);
       !rest.empty() && IsInWord(TakeCharacter(rest));)
    end = OffsetOf(rest, text);
  return {begin, end};
}

class Masker {
 public:
  Masker(const TextRules& rules, const CallContext& call)
      : rules_(&rules), call_(&call) {
    escapes_.is_markup = rules.markup != Markup::kNone;
  }

  absl::StatusOr<MaskedText> Run(std::string_view source) && {
    const std::string_view start = TrimBlank(source);
    const size_t tag = LanguageTagLength(start);
    const size_t body = tag > 0 ? OffsetOf(start, source) + tag : 0;
    if (tag > 0) {
      result_.text = source.substr(0, body - tag);
      Add(Mask::kPassed, start.substr(0, tag));
    }
    source.remove_prefix(body);
    TD_RETURN_IF_ERROR(escapes_.is_markup ? AddMarkup(source) : AddRun(source));
    result_.escapes = std::make_shared<const Escapes>(std::move(escapes_));
    return std::move(result_);
  }

 private:
  void Add(Mask::Role role, std::string_view text,
           std::string_view stand_in = "") {
    result_.masks.push_back({.at = result_.text.size(),
                             .role = role,
                             .text = std::string(text),
                             .stand_in = std::string(stand_in)});
    result_.text += kMasked;
  }

  absl::Status Check() const {
    if (result_.masks.size() <= kMaxMasks) return call_->Check();
    return Invalid("it has more tags and spans to copy than the limit of ",
                   kMaxMasks, "; split it");
  }

  absl::Status AddMarkup(std::string_view source) {
    TD_ASSIGN_OR_RETURN(const std::vector<Tag> tags,
                        FindTags(source, rules_->markup));
    std::vector<size_t> mask_of(tags.size());
    size_t at = 0;
    for (size_t i = 0; i < tags.size(); ++i) {
      const Tag& tag = tags[i];
      TD_RETURN_IF_ERROR(AddRun(source.substr(at, tag.begin - at)));
      mask_of[i] = result_.masks.size();
      const bool is_block = IsBlock(tag, rules_->markup);
      const bool is_whole = IsLeftAlone(tag, source);
      if (is_whole) i = LastTagOf(tags, i);
      at = is_whole && tag.partner == Tag::kNone
               ? (i + 1 < tags.size() ? tags[i + 1].begin : source.size())
               : tags[i].end;
      const std::string_view text = source.substr(tag.begin, at - tag.begin);
      if (is_block || is_whole) {
        Add(is_block ? Mask::kBreak : Mask::kWord, text);
      } else if (tag.kind == Tag::kEmpty) {
        Add(text.starts_with("<![CDATA[") ? Mask::kWord
            : tag.name == "br"            ? Mask::kSpace
                                          : Mask::kMark,
            text);
      } else if (tag.kind == Tag::kOpen) {
        Add(Mask::kOpen, text);
      } else {
        Add(Mask::kClose, text);
        Mask& open = result_.masks[mask_of[tag.partner]];
        open.partner = result_.masks.back().at;
        result_.masks.back().partner = open.at;
      }
    }
    return AddRun(source.substr(at));
  }

  // An HTML block that is not closed ends before the next block.
  static size_t LastTagOf(const std::vector<Tag>& tags, size_t i) {
    if (tags[i].partner != Tag::kNone) return tags[i].partner;
    while (i + 1 < tags.size() && !IsBlock(tags[i + 1], Markup::kHtml)) {
      ++i;
      if (tags[i].kind == Tag::kOpen) i = tags[i].partner;
    }
    return i;
  }

  absl::StatusOr<std::vector<Span>> SpansOf(std::string_view run) const {
    std::vector<Span> spans =
        rules_->protect ? FindSpans(run) : std::vector<Span>();
    std::string_view match;
    for (const auto& pattern : rules_->keep) {
      for (size_t at = 0;
           at < run.size() &&
           pattern->Match(run, at, run.size(), RE2::UNANCHORED, &match, 1);) {
        TD_RETURN_IF_ERROR(call_->Check());
        const size_t begin = OffsetOf(match, run);
        at = begin + std::max<size_t>(match.size(), 1);
        if (!match.empty() && IsUtf8(match)) spans.push_back({begin, at});
      }
    }
    // A pattern must not cut an entity in two.
    if (escapes_.is_markup) {
      for (Span& span : spans) TakeInEntities(run, span);
    }
    JoinOverlapping(spans);
    return spans;
  }

  static const RE2& Entity() {
    static const RE2 kEntity(R"(&#?[\w.\x{80}-\x{10ffff}-]{1,40};)");
    return kEntity;
  }

  static void TakeInEntities(std::string_view run, Span& span) {
    constexpr size_t kLongest = 48;
    for (size_t* edge : {&span.begin, &span.end}) {
      const size_t from = *edge - std::min(*edge, kLongest);
      const size_t at = run.substr(from, *edge - from).rfind('&');
      std::string_view entity;
      if (at == std::string_view::npos ||
          !Entity().Match(run, from + at, run.size(), RE2::ANCHOR_START,
                          &entity, 1) ||
          from + at + entity.size() <= *edge)
        continue;
      *edge = from + at + (edge == &span.end ? entity.size() : 0);
    }
  }

  // Adds text that has no tags of the markup.
  absl::Status AddRun(std::string_view run) {
    for (size_t unknown = run.find(kUnknownWord);
         unknown != std::string_view::npos; unknown = run.find(kUnknownWord)) {
      TD_RETURN_IF_ERROR(AddSpans(run.substr(0, unknown)));
      Add(Mask::kPassed, kUnknownWord);
      run.remove_prefix(unknown + kUnknownWord.size());
    }
    return AddSpans(run);
  }

  absl::Status AddSpans(std::string_view run) {
    TD_ASSIGN_OR_RETURN(const std::vector<Span> spans, SpansOf(run));
    const bool tags_are_paired = absl::StrContains(run, "</");
    size_t at = 0;
    for (const Span& span : spans) {
      TD_RETURN_IF_ERROR(AddProse(run.substr(at, span.begin - at)));
      const bool is_mark = span.kind == Span::kEmoji ||
                           (span.kind == Span::kTag && tags_are_paired);
      const Mask::Role word =
          span.kind == Span::kCount ? Mask::kCount : Mask::kWord;
      std::string text(span.In(run));
      if (escapes_.is_markup)
        absl::StrReplaceAll({{"<", "&lt;"}, {">", "&gt;"}}, &text);
      Add(is_mark ? Mask::kMark : word, text);
      at = span.end;
    }
    return AddProse(run.substr(at));
  }

  absl::Status AddProse(std::string_view prose) {
    std::string_view entity;
    while (escapes_.is_markup && Entity().Match(prose, 0, prose.size(),
                                                RE2::UNANCHORED, &entity, 1)) {
      TD_RETURN_IF_ERROR(
          AddCharacters(prose.substr(0, OffsetOf(entity, prose))));
      AddEntity(entity);
      prose.remove_prefix(OffsetOf(entity, prose) + entity.size());
    }
    return AddCharacters(prose);
  }

  // A letter or a quotation mark is text, which may be translated away.
  void AddEntity(std::string_view entity) {
    const auto [known, is_new] = decoded_.try_emplace(entity);
    if (is_new) known->second = DecodeEntity(entity);
    const std::string& text = known->second;
    const char32_t c = FirstCharacter(text);
    const bool is_quote =
        std::u32string_view(U"\"'‘’“”„").find(c) != std::u32string_view::npos;
    if (!text.empty() &&
        ((IsLetter(c) && c > 0x7f && rules_->lexicon.Reads(c)) || is_quote)) {
      escapes_.entities.try_emplace(c, entity);
      result_.text += text;
    } else if (!text.empty() && IsBlank(text)) {
      Add(Mask::kSpace, entity);
    } else {
      AddSign(text, entity);
    }
  }

  void AddSign(std::string_view sign, std::string_view spelling) {
    const Lexicon& lexicon = rules_->lexicon;
    const bool is_known =
        !sign.empty() && lexicon.Reads(sign) && lexicon.Writes(sign);
    Add(is_known || sign.empty() ? Mask::kWord : Mask::kMark, spelling,
        is_known ? sign : "");
  }

  bool IsUnreadable(char32_t c) const {
    return rules_->protect && !rules_->lexicon.Reads(c) &&
           (!rules_->repair || rules_->lexicon.Fold(c).empty());
  }

  // Masks what the vocabulary cannot spell: a sign alone, and a letter with its
  // word.
  absl::Status AddCharacters(std::string_view text) {
    size_t added = 0;
    for (std::string_view rest = text; !rest.empty();) {
      const size_t begin = OffsetOf(rest, text);
      const char32_t c = TakeCharacter(rest);
      const bool is_syntax =
          escapes_.is_markup && (c == '&' || c == '<' || c == '>');
      if (!is_syntax && c != U'\ufffc' && !IsUnreadable(c)) continue;
      Span span{begin, OffsetOf(rest, text)};
      const bool in_word = IsInWord(c) || IsLetterOrDigit(c);
      if (IsInWord(c)) span = WordAround(text, span.begin, span.end, added);
      rest = text.substr(span.end);
      const std::string_view part = span.In(text);
      if (in_word && rules_->lexicon.Reads(part)) continue;
      const std::string_view gap = text.substr(added, span.begin - added);
      if (in_word && added > 0 && (gap.empty() || gap == " ") &&
          result_.masks.back().role == Mask::kWord &&
          result_.masks.back().stand_in.empty()) {
        absl::StrAppend(&result_.masks.back().text, gap, part);
      } else {
        result_.text += gap;
        const Mask::Role sign = rules_->protect ? Mask::kMark : Mask::kPassed;
        is_syntax ? AddSign(part, EscapeText(part))
                  : Add(in_word ? Mask::kWord : sign, part);
      }
      added = span.end;
      TD_RETURN_IF_ERROR(Check());
    }
    result_.text += text.substr(added);
    return Check();
  }

  const TextRules* rules_;
  const CallContext* call_;
  MaskedText result_;
  Escapes escapes_;
  absl::flat_hash_map<std::string, std::string> decoded_;
};

}  // namespace

TextRules::TextRules(const TextOptions& options, std::string language,
                     Lexicon lexicon, std::shared_ptr<const Glossary> served)
    : repair(options.repair),
      protect(options.protect),
      markup(options.markup),
      language(std::move(language)),
      lexicon(std::move(lexicon)) {
  for (const std::string& pattern : options.keep)
    keep.push_back(std::make_shared<const RE2>(pattern, RE2::Quiet));
  if (!options.glossary.empty())
    glossaries.push_back(std::make_shared<const Glossary>(options.glossary));
  if (served != nullptr) glossaries.push_back(std::move(served));
}

std::string Escapes::Apply(std::string_view text) const {
  if (!is_markup) return std::string(text);
  std::string result;
  for (const char32_t c : ToUtf32(EscapeText(text))) {
    if (const auto found = entities.find(c); found != entities.end()) {
      result += found->second;
    } else {
      AppendUtf8(c, result);
    }
  }
  return result;
}

absl::Span<const Mask> MaskedText::In(std::string_view part) const {
  const size_t begin = OffsetOf(part, text);
  const auto first = std::ranges::lower_bound(masks, begin, {}, &Mask::at);
  const auto last =
      std::ranges::lower_bound(masks, begin + part.size(), {}, &Mask::at);
  return absl::MakeConstSpan(masks).subspan(first - masks.begin(),
                                            last - first);
}

std::string MaskedText::Copy(std::string_view part) const {
  std::string result;
  for (const Mask& mask : In(part)) {
    const size_t before = mask.at - OffsetOf(part, text);
    absl::StrAppend(&result, escapes->Apply(part.substr(0, before)), mask.text);
    part.remove_prefix(before + kMasked.size());
  }
  return result + escapes->Apply(part);
}

absl::StatusOr<MaskedText> MaskText(std::string_view source,
                                    const TextRules& rules,
                                    const CallContext& call) {
  return Masker(rules, call).Run(source);
}

}  // namespace tokendrop
