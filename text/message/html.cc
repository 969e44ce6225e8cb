// HTML, by the standard's rules on what is translated.

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "base/unicode.h"
#include "text/markup.h"
#include "text/message/syntaxes.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

constexpr std::string_view kNotProse =
    "code iframe kbd math noembed noframes pre samp script style svg textarea "
    "xmp";

bool HasValueIn(std::string_view tag, std::string_view attribute,
                std::string_view values) {
  return IsListed(absl::AsciiStrToLower(AttributeOf(tag, attribute)), values);
}

bool IsTranslatable(const Tag& tag, std::string_view typed,
                    std::string_view attribute) {
  if (attribute == "content") {
    constexpr std::string_view kNames =
        "description keywords og:description og:title twitter:description "
        "twitter:title";
    return tag.name == "meta" && (HasValueIn(typed, "name", kNames) ||
                                  HasValueIn(typed, "property", kNames));
  }
  if (attribute == "value")
    return tag.name == "input" &&
           HasValueIn(typed, "type", "button reset submit");
  if (attribute == "label") return IsListed(tag.name, "optgroup option track");
  if (attribute == "abbr") return tag.name == "th";
  // The title of a style sheet is its name.
  if (attribute == "title") return !IsListed(tag.name, "link style");
  return IsListed(attribute,
                  "alt placeholder aria-label aria-description "
                  "aria-placeholder aria-roledescription aria-valuetext");
}

// A font draws the icon from its name, as in <i
// class="material-icons">home</i>.
bool IsIcon(const Tag& tag, std::string_view typed) {
  const std::string_view classes = AttributeOf(typed, "class");
  return IsListed(tag.name, "mat-icon md-icon") ||
         absl::StrContains(classes, "material-icons") ||
         absl::StrContains(classes, "material-symbols");
}

bool IsServerCode(std::string_view tag) {
  return tag.starts_with("<?php") || tag.starts_with("<?=") ||
         tag.starts_with("<%");
}

class HtmlScanner {
 public:
  HtmlScanner(Scan& scan, std::vector<Tag> tags)
      : scan_(&scan), tags_(std::move(tags)) {
    for (const Tag& tag : tags_) {
      modes_.push_back(tag.name.empty() ? std::nullopt
                                        : OwnTranslateMode(tag.In(scan.text)));
      if (modes_.back().value_or(false)) yes_at_.push_back(tag.begin);
    }
  }

  void Run() {
    size_t at = 0;
    for (size_t i = 0; i < tags_.size(); ++i) {
      if (tags_[i].begin < at) continue;
      AddText(at, tags_[i].begin);
      Lexeme code = CodeOf(i);
      at = code.end;
      scan_->Add(std::move(code));
    }
    AddText(at, scan_->text.size());
  }

 private:
  // An element that has set the mode, and is still open.
  struct Scope {
    size_t end = 0;
    bool translates = true;
  };

  bool TranslatesAt(size_t at) {
    while (!scopes_.empty() && scopes_.back().end <= at) scopes_.pop_back();
    return scopes_.empty() || scopes_.back().translates;
  }

  void AddText(size_t begin, size_t end) {
    if (TranslatesAt(begin)) {
      ScanText(begin, end, scan_->lexemes);
    } else if (begin < end) {
      scan_->Add({begin, end, Part::kBreak});
    }
  }

  // A title or an attribute holds no tags, but may hold a server's code.
  void ScanText(size_t begin, size_t end, std::vector<Lexeme>& list) {
    const std::string_view text = scan_->text.substr(begin, end - begin);
    size_t at = begin;
    if (absl::StrContains(text, '<')) {
      for (const Tag& tag : FindTags(text, Markup::kHtml, scan_->room + 1)
                                .value_or(std::vector<Tag>())) {
        if (!IsServerCode(tag.In(text))) continue;
        ScanEntities(*scan_, at, begin + tag.begin, list);
        at = begin + tag.end;
        scan_->Add({begin + tag.begin, at, KindOf(tag, text)}, list);
      }
    }
    ScanEntities(*scan_, at, end, list);
  }

  Lexeme CodeOf(size_t i) {
    const Tag& tag = tags_[i];
    const bool inherited = TranslatesAt(tag.begin);
    const bool translates = modes_[i].value_or(inherited);
    Lexeme code{
        .begin = tag.begin, .end = tag.end, .kind = KindOf(tag, scan_->text)};
    code.is_link = tag.name == "a";
    code.opened_at =
        tag.partner == Tag::kNone ? tag.begin : tags_[tag.partner].begin;
    if (translates && tag.kind != Tag::kClose) AddAttributes(tag, code);
    if (!inherited) code.kind = Part::kBreak;
    if (tag.kind != Tag::kOpen) return code;
    const bool is_prose = translates && (modes_[i].value_or(false) ||
                                         !IsListed(tag.name, kNotProse));
    const auto yes = std::ranges::upper_bound(yes_at_, tag.begin);
    if (!is_prose && (yes == yes_at_.end() || *yes >= tag.end_of_element)) {
      TakeWhole(i, IsListed(tag.name, "svg") ? Part::kOpaque : Part::kWord,
                code);
    } else if (is_prose != inherited) {
      scopes_.push_back({tag.end_of_element, is_prose});
      code.kind = Part::kBreak;
    } else if (tag.partner == i + 1 && IsIcon(tag, tag.In(scan_->text))) {
      TakeWhole(i, Part::kOpaque, code);
    } else if (IsSplitAddress(i)) {
      TakeWhole(i, Part::kWord, code);
    } else if (IsListed(tag.name, "rt rp")) {
      TakeWhole(i, Part::kMark, code);
    } else if (const std::string_view ending = OrdinalEnding(i);
               !ending.empty()) {
      return {tag.begin, tag.end_of_element, Part::kText, std::string(ending)};
    } else if (IsListed(tag.name, "sup sub") && HoldsNoWords(tag)) {
      TakeWhole(i, Part::kAttached, code);
    }
    return code;
  }

  static Part::Kind KindOf(const Tag& tag, std::string_view text) {
    if (IsServerCode(tag.In(text)))
      return IsTemplateLogic(tag.In(text)) ? Part::kBreak : Part::kOpaque;
    if (IsBlock(tag, Markup::kHtml)) return Part::kBreak;
    if (tag.kind != Tag::kEmpty)
      return tag.kind == Tag::kOpen ? Part::kOpen : Part::kClose;
    if (tag.name == "br") return Part::kLineBreak;
    return tag.name.empty() || tag.name == "wbr" ? Part::kMark : Part::kOpaque;
  }

  // Makes `code` the whole element, which cannot move if it holds a block.
  void TakeWhole(size_t first, Part::Kind kind, Lexeme& code) const {
    code.end = tags_[first].end_of_element;
    if (code.kind == Part::kBreak) return;
    code.kind = kind;
    for (size_t i = first;
         kind != Part::kOpaque && i < tags_.size() && tags_[i].begin < code.end;
         ++i) {
      if (IsBlock(tags_[i], Markup::kHtml)) code.kind = Part::kBreak;
    }
  }

  // A link whose text is one hashtag, handle or URL, but has tags inside it
  // that would hide this: "<a>#<span>dogs</span></a>". Mastodon writes them so.
  bool IsSplitAddress(size_t i) const {
    static const RE2 kAddress(R"((?:[#@]|https?://)[^\s\pZ]+)");
    constexpr size_t kMostInnerTags = 8;
    const Tag& link = tags_[i];
    if (link.name != "a" || link.partner == Tag::kNone ||
        link.partner == i + 1 || link.partner > i + 1 + kMostInnerTags)
      return false;
    std::string text;
    for (size_t k = i; k < link.partner; ++k) {
      const size_t begin = tags_[k].end;
      text += scan_->text.substr(begin, tags_[k + 1].begin - begin);
    }
    return RE2::FullMatch(text, kAddress);
  }

  // The "st" of "21<sup>st</sup>", or nothing. It is read as text, since other
  // languages write an ordinal number in other ways.
  std::string_view OrdinalEnding(size_t i) const {
    const Tag& tag = tags_[i];
    if (tag.name != "sup" || tag.partner != i + 1 || tag.begin == 0 ||
        !absl::ascii_isdigit(scan_->text[tag.begin - 1]))
      return {};
    const std::string_view content =
        scan_->text.substr(tag.end, tags_[i + 1].begin - tag.end);
    return IsListed(content, "st nd rd th") ? content : std::string_view();
  }

  // As an exponent, or the mark of a footnote.
  bool HoldsNoWords(const Tag& tag) const {
    static const RE2 kCodes(R"(<[^>]*>|&\w+;)");
    constexpr size_t kMostBytes = 1000;
    if (tag.end_of_element - tag.end > kMostBytes) return false;
    std::string content(
        scan_->text.substr(tag.end, tag.end_of_element - tag.end));
    RE2::GlobalReplace(&content, kCodes, "");
    return CountLetters(content) <= 3;
  }

  void AddAttributes(const Tag& tag, Lexeme& code) {
    constexpr size_t kMostAttributes = 64;
    const std::string_view typed = tag.In(scan_->text);
    const std::vector<TagAttribute> attributes = AttributesOf(typed);
    if (tag.name.empty() || attributes.size() > kMostAttributes) return;
    for (const auto& [name, value, is_quoted] : attributes) {
      if (!HasLetter(value) ||
          !IsTranslatable(tag, typed, absl::AsciiStrToLower(name)))
        continue;
      const size_t begin = OffsetOf(value, scan_->text);
      Lexeme::Inner& inner = code.inner.emplace_back(
          is_quoted ? Branch::kQuoted : Branch::kUnquoted, begin, begin,
          begin + value.size());
      ScanText(inner.begin, inner.end, inner.lexemes);
    }
  }

  Scan* scan_;
  std::vector<Tag> tags_;
  std::vector<std::optional<bool>> modes_;
  std::vector<size_t> yes_at_;
  std::vector<Scope> scopes_;
};

}  // namespace

absl::Status ScanHtml(Scan& scan) {
  TD_ASSIGN_OR_RETURN(std::vector<Tag> tags,
                      FindTags(scan.text, Markup::kHtml, scan.room + 1));
  scan.is_full = tags.size() > scan.room;
  if (!scan.is_full) HtmlScanner(scan, std::move(tags)).Run();
  return absl::OkStatus();
}

// "<name>" and "<input>" alone are more often a program's way to ask for one.
bool LooksLikeHtml(std::string_view text) {
  static const RE2 kSign(
      R"((?i)</(?:a|abbr|b|big|blockquote|button|cite|code|dd|del|div|dt|em|)"
      R"(font|h[1-6]|i|ins|kbd|label|li|mark|ol|p|pre|q|s|samp|small|span|)"
      R"(strong|sub|sup|td|th|tt|u|ul|var)\s*>|<(?:br|hr|p|li)\s*/?>|)"
      R"(<(?:a|img|input|span|div)\s+[\w-]+=|)"
      R"(&(?:amp|lt|gt|quot|nbsp|copy|hellip|[mn]dash|[lr][asd]quo|#\d+);)");
  return RE2::PartialMatch(text, kSign);
}

bool IsTemplateLogic(std::string_view code) {
  static const RE2 kLogic(
      R"((?:\{%-?|<\?php)\s*(?:\}|(?:block\w*|case|el(?:s?if|se|seif)|empty|)"
      R"(end\w*|for|foreach|if|plural|switch|unless|when|while)\b)|)"
      R"(\{\{~?(?:[#/^]|else\b)|\{# |<%[\s#@])");
  return RE2::Consume(&code, kLogic);
}

std::string EscapeHtml(std::string_view text, const Surroundings& around) {
  const std::string escaped = EscapeText(text);
  return around.in_attribute
             ? absl::StrReplaceAll(escaped, {{"\"", "&quot;"}, {"'", "&#39;"}})
             : escaped;
}

}  // namespace tokendrop
