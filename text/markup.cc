#include "text/markup.h"

#include <re2/re2.h>

#include <algorithm>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/segmentation.h"
#include "base/unicode.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr std::string_view kSpaces = " \t\n\f\r";
constexpr std::string_view kVoid =
    "area base br col embed hr img input link meta param source track wbr";
constexpr std::string_view kRawText =
    "iframe noembed noframes script style textarea title xmp";
constexpr std::string_view kSharedBlocks =
    "p li ul ol dl dt dd table tr td th title div section h1 h2 h3 h4 h5 h6 "
    "pre script style";
constexpr std::string_view kHtmlBlocks =
    "address article aside audio base blockquote body button canvas caption "
    "center col colgroup details dialog fieldset figcaption figure footer form "
    "head header hgroup hr html iframe label legend link main menu meta nav "
    "noembed noframes noscript optgroup option search select summary tbody "
    "template textarea tfoot thead video xmp";

// The size of the PHP or the "<% %>" that `rest` starts with, or 0. A server
// runs it before a browser reads the page, so no ">" or quote in it counts.
size_t SizeOfServerCode(std::string_view rest) {
  if (rest.starts_with("<?php") || rest.starts_with("<?="))
    return std::min(rest.find("?>"), rest.size() - 2) + 2;
  if (!rest.starts_with("<%") || rest.size() < 3 ||
      !absl::StrContains(" \t\r\n=-#@", rest[2]))
    return 0;
  const size_t stop = rest.substr(0, rest.find("<%", 2)).find("%>", 2);
  return stop == kNowhere ? 0 : stop + 2;
}

// Takes the start of `rest`, up to the first of `stops` outside such code.
std::string_view TakeUntil(std::string_view& rest, std::string_view stops,
                           size_t from = 0) {
  size_t end = 0;
  while (end < rest.size() &&
         (end < from || !absl::StrContains(stops, rest[end]))) {
    const size_t code =
        rest[end] == '<' ? SizeOfServerCode(rest.substr(end)) : 0;
    end += std::max<size_t>(code, 1);
  }
  const std::string_view taken = rest.substr(0, end);
  rest.remove_prefix(taken.size());
  return taken;
}

void SkipAny(std::string_view& rest, std::string_view characters) {
  rest.remove_prefix(std::min(rest.find_first_not_of(characters), rest.size()));
}

std::string_view TakeTagName(std::string_view& rest) {
  SkipAny(rest, "</");
  return TakeUntil(rest, " \t\n\f\r/>");
}

// By the states of the HTML standard's tokenizer, which also fit XML. Without
// another attribute, `rest` is left at the tag's ">", or empty.
std::optional<TagAttribute> TakeAttribute(std::string_view& rest) {
  SkipAny(rest, " \t\n\f\r/");
  if (rest.empty() || rest[0] == '>') return std::nullopt;
  TagAttribute attribute{.name = TakeUntil(rest, " \t\n\f\r/>=", 1)};
  SkipAny(rest, kSpaces);
  if (!absl::ConsumePrefix(&rest, "=")) return attribute;
  SkipAny(rest, kSpaces);
  attribute.is_quoted = rest.starts_with('"') || rest.starts_with('\'');
  if (!attribute.is_quoted) {
    attribute.value = TakeUntil(rest, " \t\n\f\r>");
    return attribute;
  }
  attribute.value = TakeUntil(rest, rest.substr(0, 1), 1).substr(1);
  rest.remove_prefix(rest.empty() ? 0 : 1);
  return attribute;
}

// The offset after the first `stop` in `text` from `from` on, or kNowhere.
size_t After(std::string_view text, size_t from, std::string_view stop) {
  const size_t at = text.find(stop, from);
  return at == kNowhere ? at : at + stop.size();
}

// Null if the "<" at `at` is only a sign. A tag or comment that never ends
// takes the rest of the text.
std::optional<Tag> ReadHtmlTag(std::string_view text, size_t at) {
  std::string_view rest = text.substr(at);
  if (const size_t size = SizeOfServerCode(rest); size > 0)
    return Tag{.begin = at, .end = at + size};
  Tag tag{.begin = at, .end = text.size()};
  if (rest.starts_with("<!") || rest.starts_with("<?")) {
    const char* stop = rest.starts_with("<!--") ? "-->" : ">";
    tag.end = std::min(After(text, at + 2, stop), text.size());
    return tag;
  }
  const bool closes = rest.starts_with("</");
  const std::string_view name = rest.substr(closes ? 2 : 1);
  if (name.empty() || !absl::ascii_isalpha(name[0])) return std::nullopt;
  const std::string_view typed_name = TakeTagName(rest);
  const char* after_values = rest.data();
  while (const auto attribute = TakeAttribute(rest)) {
    if (attribute->value.data() != nullptr) after_values = rest.data();
  }
  if (rest.empty()) return tag;
  tag.end = OffsetOf(rest, text) + 1;
  tag.name = absl::AsciiStrToLower(typed_name);
  // As in XHTML. In <a href=/dogs/> the slash belongs to the value.
  const bool closes_itself =
      rest.data() > after_values && rest.data()[-1] == '/';
  if (!closes_itself && !IsListed(tag.name, kVoid))
    tag.kind = closes ? Tag::kClose : Tag::kOpen;
  return tag;
}

// In HTML, a script holds no tags.
size_t EndOfRawText(std::string_view text, const Tag& tag) {
  for (size_t at = text.find("</", tag.end); at != kNowhere;
       at = text.find("</", at + 2)) {
    std::string_view rest = text.substr(at + 2, tag.name.size() + 1);
    if (absl::EqualsIgnoreCase(TakeUntil(rest, " \t\n\f\r/>"), tag.name))
      return at;
  }
  return text.size();
}

// Whether in HTML the start of the element `next` ends an open `last`.
bool Ends(const Tag& next, std::string_view last) {
  if (last == "p") {
    return IsBlock(next, Markup::kHtml) &&
           !IsListed(next.name, "button label script select style textarea");
  }
  for (const std::string_view kin : {"td th", "dt dd", "rt rp"}) {
    if (IsListed(last, kin))
      return IsListed(next.name, kin) || (next.name == "tr" && last[0] == 't');
  }
  return next.name == last && IsListed(last, "a li tr option");
}

// How many of the `open` elements are still open once `next` starts.
size_t LeftOpenBy(const Tag& next, const std::vector<Tag*>& open) {
  constexpr size_t kReach = 16;
  size_t left = open.size();
  for (size_t i = open.size(); i > 0 && open.size() - i < kReach; --i) {
    if (Ends(next, open[i - 1]->name)) {
      left = i - 1;
    } else if (IsBlock(*open[i - 1], Markup::kHtml)) {
      break;
    }
  }
  return left;
}

void PairHtmlTags(std::string_view text, std::vector<Tag>& tags) {
  std::vector<Tag*> open;
  const auto close_from = [&open](size_t first, size_t at) {
    for (; open.size() > first; open.pop_back())
      open.back()->end_of_element = at;
  };
  for (Tag& tag : tags) {
    if (tag.kind == Tag::kOpen) {
      close_from(LeftOpenBy(tag, open), tag.begin);
      tag.end_of_element = text.size();
      // Browsers too keep only so many open.
      if (open.size() == kMaxMarkupDepth) open.erase(open.begin());
      open.push_back(&tag);
    }
    if (tag.kind != Tag::kClose) continue;
    const auto same =
        std::ranges::find(open.rbegin(), open.rend(), tag.name, &Tag::name);
    if (same == open.rend()) continue;
    close_from(open.rend() - same, tag.begin);
    tag.partner = open.back() - tags.data();
    open.back()->partner = &tag - tags.data();
    close_from(open.size() - 1, tag.end);
  }
}

absl::Status Malformed(std::string_view text, size_t at, std::string_view why) {
  const std::string_view tag = text.substr(at, 40);
  const size_t end = tag.find('>');
  return Invalid("malformed XML in line ",
                 1 + std::ranges::count(text.substr(0, at), '\n'), ": '",
                 Printable(tag.substr(0, end == kNowhere ? end : end + 1)),
                 "' ", why);
}

// Null if no whole tag starts at `at`.
std::optional<Tag> ReadXmlTag(std::string_view text, size_t at) {
  static const RE2 kTag(
      R"(<(/?)([\pL_][\pL\pN_:.-]*)(?:\s+[\pL_][\pL\pN_:.-]*\s*=\s*(?:"[^"<]*"|'[^'<]*'))*\s*(/?)>)");
  std::string_view rest = text.substr(at);
  Tag tag{.begin = at};
  for (const auto& [start, stop] :
       {std::pair<std::string_view, std::string_view>("<!--", "-->"),
        {"<![CDATA[", "]]>"},
        {"<?", ">"},
        {"<!", ">"}}) {
    if (!rest.starts_with(start)) continue;
    tag.end = After(text, at + start.size(), stop);
    return tag.end == kNowhere ? std::nullopt : std::optional(tag);
  }
  std::string_view closes;
  std::string_view is_empty;
  if (!RE2::Consume(&rest, kTag, &closes, &tag.name, &is_empty))
    return std::nullopt;
  tag.end = OffsetOf(rest, text);
  if (is_empty.empty()) tag.kind = closes.empty() ? Tag::kOpen : Tag::kClose;
  return tag;
}

absl::Status PairXmlTags(std::string_view text, std::vector<Tag>& tags) {
  std::vector<Tag*> open;
  for (Tag& tag : tags) {
    if (tag.kind == Tag::kOpen) open.push_back(&tag);
    if (open.size() > kMaxMarkupDepth) {
      return Malformed(text, tag.begin,
                       absl::StrCat("lies deeper than the limit of ",
                                    kMaxMarkupDepth, " elements"));
    }
    if (tag.kind != Tag::kClose) continue;
    if (open.empty() || open.back()->name != tag.name) {
      if (std::ranges::count(open, tag.name, &Tag::name) == 0)
        return Malformed(text, tag.begin, "closes nothing");
      return Malformed(
          text, open.back()->begin,
          absl::StrCat("is not closed before </", Printable(tag.name), ">"));
    }
    tag.partner = open.back() - tags.data();
    open.back()->partner = &tag - tags.data();
    open.back()->end_of_element = tag.end;
    open.pop_back();
  }
  return open.empty() ? absl::OkStatus()
                      : Malformed(text, open[0]->begin, "is never closed");
}

absl::Status CheckAmpersands(std::string_view text,
                             const std::vector<Tag>& tags) {
  static const RE2 kReference(
      R"(&(?:[\pL_][\pL\pN_.-]*|#\d+|#x[[:xdigit:]]+);)");
  auto tag = tags.begin();
  for (size_t at = text.find('&'); at != kNowhere;
       at = text.find('&', at + 1)) {
    while (tag != tags.end() && tag->end <= at) ++tag;
    if (tag != tags.end() && tag->begin < at && tag->name.empty()) continue;
    if (!kReference.Match(text, at, text.size(), RE2::ANCHOR_START, nullptr, 0))
      return Malformed(text, at,
                       "starts no entity; write an ampersand as &amp;");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<Tag>> FindTags(std::string_view text, Markup markup,
                                          size_t most) {
  const bool is_html = markup == Markup::kHtml;
  std::vector<Tag> tags;
  const std::string_view start = TrimBlank(text);
  size_t at =
      (start.empty() ? 0 : OffsetOf(start, text)) + LanguageTagLength(start);
  while ((at = text.find('<', at)) != kNowhere) {
    if (tags.size() == most) return tags;
    const bool is_word = text.substr(at).starts_with(kUnknownWord);
    std::optional<Tag> tag;
    if (!is_word) tag = is_html ? ReadHtmlTag(text, at) : ReadXmlTag(text, at);
    if (tag) {
      const bool is_raw =
          is_html && tag->kind == Tag::kOpen && IsListed(tag->name, kRawText);
      at = is_raw ? EndOfRawText(text, *tag) : tag->end;
      tags.push_back(*std::move(tag));
    } else if (is_html || is_word) {
      ++at;
    } else {
      return Malformed(text, at,
                       "is no whole tag; write a less-than sign as &lt;");
    }
  }
  if (is_html) {
    PairHtmlTags(text, tags);
    return tags;
  }
  TD_RETURN_IF_ERROR(PairXmlTags(text, tags));
  TD_RETURN_IF_ERROR(CheckAmpersands(text, tags));
  return tags;
}

bool IsBlock(const Tag& tag, Markup markup) {
  return IsListed(tag.name, kSharedBlocks) ||
         (markup == Markup::kHtml && IsListed(tag.name, kHtmlBlocks));
}

std::vector<TagAttribute> AttributesOf(std::string_view tag) {
  std::vector<TagAttribute> attributes;
  TakeTagName(tag);
  while (const auto attribute = TakeAttribute(tag))
    attributes.push_back(*attribute);
  return attributes;
}

std::string_view AttributeOf(std::string_view tag, std::string_view name) {
  TakeTagName(tag);
  while (const auto attribute = TakeAttribute(tag)) {
    if (absl::EqualsIgnoreCase(attribute->name, name)) return attribute->value;
  }
  return {};
}

std::optional<bool> OwnTranslateMode(std::string_view tag) {
  const std::string_view value = AttributeOf(tag, "translate");
  if (absl::EqualsIgnoreCase(value, "no")) return false;
  if (value.data() != nullptr &&
      (value.empty() || absl::EqualsIgnoreCase(value, "yes")))
    return true;
  for (const std::string_view name :
       absl::StrSplit(AttributeOf(tag, "class"), absl::ByAsciiWhitespace())) {
    if (name == "notranslate") return false;
  }
  return std::nullopt;
}

std::string EscapeText(std::string_view text) {
  return absl::StrReplaceAll(text,
                             {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}});
}

}  // namespace tokendrop
