#include "text/markup.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "base/segmentation.h"
#include "base/unicode.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr std::string_view kVoid =
    "area base br col embed hr img input link meta param source track wbr";
constexpr std::string_view kRawText = "script style textarea";
constexpr std::string_view kSharedBlocks =
    "p li ul ol dl dt dd table tr td th title div section h1 h2 h3 h4 h5 h6 "
    "pre script style";
constexpr std::string_view kHtmlBlocks =
    "address article aside base blockquote body button caption col colgroup "
    "details dialog fieldset "
    "figcaption figure footer form head header hr html label legend link main "
    "menu meta nav noscript optgroup "
    "option select summary tbody template textarea tfoot thead";

absl::Status Malformed(std::string_view text, size_t at, Markup markup,
                       std::string_view why) {
  const std::string_view tag = text.substr(at, 40);
  const size_t end = tag.find('>');
  return Invalid(
      "malformed ", markup == Markup::kHtml ? "HTML" : "XML", " in line ",
      1 + std::ranges::count(text.substr(0, at), '\n'), ": '",
      Printable(tag.substr(0, end == kNowhere ? end : end + 1)), "' ", why);
}

// The length of the comment or declaration that `rest` starts with: 0 if it
// starts with none, and kNowhere if that never ends.
size_t DeclarationLength(std::string_view rest) {
  for (const auto& [start, stop] :
       {std::pair<std::string_view, std::string_view>("<!--", "-->"),
        {"<![CDATA[", "]]>"},
        {"<?", ">"},
        {"<!", ">"}}) {
    if (!rest.starts_with(start)) continue;
    const size_t end = rest.find(stop, start.size());
    return end == kNowhere ? end : end + stop.size();
  }
  return 0;
}

// Reads the element's tag at `tag.begin`.
bool ReadTag(std::string_view text, Markup markup, Tag& tag) {
  static const RE2 kXml(
      R"(<(/?)([\pL_][\pL\pN_:.-]*)(?:\s+[\pL_][\pL\pN_:.-]*\s*=\s*(?:"[^"<]*"|'[^'<]*'))*\s*(/?)>)");
  static const RE2 kHtml(
      R"(<(/?)([A-Za-z][^\s/<>]*)(?:=\s*"[^"]*"|=\s*'[^']*'|[^<>])*?(/?)>)");
  std::string_view rest = text.substr(tag.begin);
  std::string_view closes;
  std::string_view is_empty;
  if (!RE2::Consume(&rest, markup == Markup::kHtml ? kHtml : kXml, &closes,
                    &tag.name, &is_empty))
    return false;
  tag.end = OffsetOf(rest, text);
  if (markup == Markup::kHtml) absl::AsciiStrToLower(&tag.name);
  if (is_empty.empty() &&
      (markup == Markup::kXml || !IsListed(tag.name, kVoid)))
    tag.kind = closes.empty() ? Tag::kOpen : Tag::kClose;
  return true;
}

// In HTML, a script holds no tags.
size_t EndOfRawText(std::string_view text, const Tag& tag) {
  size_t at = text.find("</", tag.end);
  while (at != kNowhere &&
         !absl::StartsWithIgnoreCase(text.substr(at + 2), tag.name))
    at = text.find("</", at + 2);
  return at;
}

absl::StatusOr<std::vector<Tag>> ReadTags(std::string_view text,
                                          Markup markup) {
  std::vector<Tag> tags;
  const std::string_view start = TrimBlank(text);
  for (size_t at = text.find('<', (start.empty() ? 0 : OffsetOf(start, text)) +
                                      LanguageTagLength(start));
       at != kNowhere; at = text.find('<', at)) {
    const std::string_view rest = text.substr(at);
    const bool is_sign =
        markup == Markup::kHtml &&
        (rest.size() == 1 ||
         !(absl::ascii_isalpha(rest[1]) || absl::StrContains("/!?", rest[1])));
    if (is_sign || rest.starts_with(kUnknownWord)) {
      ++at;
      continue;
    }
    const size_t length = DeclarationLength(rest);
    Tag tag{.begin = at, .end = at + length};
    if (length == kNowhere || (length == 0 && !ReadTag(text, markup, tag)))
      return Malformed(text, at, markup,
                       "is no whole tag; write a less-than sign as &lt;");
    const bool is_raw = markup == Markup::kHtml && tag.kind == Tag::kOpen &&
                        IsListed(tag.name, kRawText);
    at = is_raw ? EndOfRawText(text, tag) : tag.end;
    if (at == kNowhere)
      return Malformed(text, tag.begin, markup, "is never closed");
    tags.push_back(std::move(tag));
  }
  return tags;
}

// Whether in HTML the start of the element `next` ends an open `last`.
bool Ends(std::string_view next, std::string_view last) {
  if (IsListed(last, "td th")) return IsListed(next, "td th tr");
  if (IsListed(last, "dt dd")) return IsListed(next, "dt dd");
  return next == last && IsListed(next, "p li tr option");
}

absl::Status PairTags(std::string_view text, Markup markup,
                      std::vector<Tag>& tags) {
  // HTML lets a block's tags go without their partners.
  const auto is_optional = [&](size_t i) {
    return markup == Markup::kHtml && IsBlock(tags[i], markup);
  };
  std::vector<size_t> open;
  for (size_t i = 0; i < tags.size(); ++i) {
    Tag& tag = tags[i];
    if (tag.kind == Tag::kOpen) {
      while (markup == Markup::kHtml && !open.empty() &&
             Ends(tag.name, tags[open.back()].name))
        open.pop_back();
      open.push_back(i);
      if (open.size() <= kMaxMarkupDepth) continue;
      return Malformed(text, tag.begin, markup,
                       absl::StrCat("lies deeper than the limit of ",
                                    kMaxMarkupDepth, " elements"));
    }
    if (tag.kind != Tag::kClose) continue;
    const auto same = std::find_if(open.rbegin(), open.rend(), [&](size_t o) {
      return tags[o].name == tag.name;
    });
    if (same == open.rend()) {
      if (is_optional(i)) continue;
      return Malformed(text, tag.begin, markup, "closes nothing");
    }
    for (tag.partner = *same; open.back() != tag.partner; open.pop_back()) {
      if (!is_optional(open.back()))
        return Malformed(
            text, tags[open.back()].begin, markup,
            absl::StrCat("is not closed before </", Printable(tag.name), ">"));
    }
    tags[tag.partner].partner = i;
    open.pop_back();
  }
  const auto left = std::ranges::find_if_not(open, is_optional);
  return left == open.end()
             ? absl::OkStatus()
             : Malformed(text, tags[*left].begin, markup, "is never closed");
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
      return Malformed(text, at, Markup::kXml,
                       "starts no entity; write an ampersand as &amp;");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<Tag>> FindTags(std::string_view text,
                                          Markup markup) {
  TD_ASSIGN_OR_RETURN(std::vector<Tag> tags, ReadTags(text, markup));
  TD_RETURN_IF_ERROR(PairTags(text, markup, tags));
  if (markup == Markup::kXml) TD_RETURN_IF_ERROR(CheckAmpersands(text, tags));
  return tags;
}

bool IsBlock(const Tag& tag, Markup markup) {
  return IsListed(tag.name, kSharedBlocks) ||
         (markup == Markup::kHtml && IsListed(tag.name, kHtmlBlocks));
}

bool IsLeftAlone(const Tag& tag, std::string_view text) {
  return tag.kind == Tag::kOpen &&
         (IsListed(tag.name,
                   "code kbd math pre samp script style svg textarea") ||
          absl::EqualsIgnoreCase(AttributeOf(tag.In(text), "translate"), "no"));
}

std::string_view AttributeOf(std::string_view tag, std::string_view name) {
  static const RE2 kAttribute(
      R"(\s([^\s=/>]+)\s*=\s*("[^"]*"|'[^']*'|[^\s>]+))");
  std::string_view found;
  std::string_view value;
  while (RE2::FindAndConsume(&tag, kAttribute, &found, &value)) {
    if (!absl::EqualsIgnoreCase(found, name)) continue;
    const bool quoted =
        value.size() > 1 && (value[0] == '"' || value[0] == '\'');
    return quoted ? value.substr(1, value.size() - 2) : value;
  }
  return {};
}

std::string EscapeText(std::string_view text) {
  return absl::StrReplaceAll(text,
                             {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}});
}

}  // namespace tokendrop
