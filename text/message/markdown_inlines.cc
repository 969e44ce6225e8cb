// Reads the text of one block in three passes. Each gives stretches of it.
//
//   typed             Press <kbd>*Esc*</kbd>.[^1]
//   1. cmark's tree   "Press " <kbd> * "Esc" * </kbd> ".[^1]"
//   2. HTML's rules   "Press " {word <kbd>*Esc*</kbd>} ".[^1]"
//   3. extensions     "Press " {word <kbd>*Esc*</kbd>} "." {attached [^1]}

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "text/entities.h"
#include "text/message/markdown_tree.h"
#include "text/message/syntaxes.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

struct InlineStretch {
  size_t begin = 0;
  size_t end = 0;
  Part part;
};
using InlineStretches = std::vector<InlineStretch>;

bool IsTypedAsItReads(const Part& part) {
  return part.kind == Part::kText && part.spelling.empty();
}

// Follows cmark's tree through the text that it was made from.
class InlineReader {
 public:
  InlineReader(const BlockText& text, int& next_id)
      : text_(&text), rest_(text.flat), next_id_(&next_id) {}

  bool ReadChildren(cmark_node* parent, int depth) {
    constexpr int kMaxDepth = 32;
    if (depth > kMaxDepth) return false;
    for (cmark_node* node = cmark_node_first_child(parent); node != nullptr;
         node = cmark_node_next(node)) {
      if (!ReadNode(node, depth + 1)) return false;
    }
    return true;
  }

  bool IsAtEnd() const { return rest_.empty(); }
  InlineStretches Take() { return std::move(found_); }

 private:
  size_t at() const { return OffsetOf(rest_, text_->flat); }

  std::string TypedSince(size_t begin) const {
    return std::string(text_->typed.substr(begin, at() - begin));
  }

  Part& AddCode(Part::Kind kind, size_t begin, int id = -1) {
    const std::string typed = TypedSince(begin);
    found_.push_back({begin,
                      at(),
                      {.kind = kind,
                       .text = typed,
                       .spelling = typed,
                       .id = id < 0 ? (*next_id_)++ : id}});
    return found_.back().part;
  }

  bool ReadNode(cmark_node* node, int depth) {
    switch (cmark_node_get_type(node)) {
      case CMARK_NODE_TEXT:
        return ReadText(cmark_node_get_literal(node));
      case CMARK_NODE_SOFTBREAK:
        return ReadLineEnd(Part::kSpace);
      case CMARK_NODE_LINEBREAK:
        return ReadLineEnd(Part::kLineBreak);
      case CMARK_NODE_CODE:
        return ReadCodeSpan(node);
      case CMARK_NODE_HTML_INLINE:
        return ReadTag(cmark_node_get_literal(node));
      case CMARK_NODE_EMPH:
        return ReadEmphasis(node, 1, depth);
      case CMARK_NODE_STRONG:
        return ReadEmphasis(node, 2, depth);
      case CMARK_NODE_LINK:
        return rest_.starts_with('[') ? ReadLink(node, depth)
                                      : ReadAddress(node);
      case CMARK_NODE_IMAGE:
        return ReadImage(node, depth);
      default:  // Only struck text is left.
        return ReadEmphasis(node, rest_.starts_with("~~") ? 2 : 1, depth);
    }
  }

  // What the escape or entity at the cursor stands for, and its length.
  std::pair<std::string, size_t> Escaped() const {
    static const RE2 kEntity(R"((&#?[0-9A-Za-z]{1,32};))");
    if (rest_.size() > 1 && rest_[0] == '\\' && absl::ascii_ispunct(rest_[1]))
      return {std::string(1, rest_[1]), 2};
    std::string_view after = rest_;
    std::string_view entity;
    if (!rest_.starts_with('&') || !RE2::Consume(&after, kEntity, &entity))
      return {};
    return {DecodeEntity(entity), entity.size()};
  }

  bool ReadText(std::string_view literal) {
    while (!literal.empty()) {
      const size_t begin = at();
      if (const auto [meant, size] = Escaped();
          !meant.empty() && absl::ConsumePrefix(&literal, meant)) {
        rest_.remove_prefix(size);
        found_.push_back(
            {begin, at(), {.text = meant, .spelling = TypedSince(begin)}});
      } else if (absl::ConsumePrefix(&rest_, literal.substr(0, 1))) {
        if (found_.empty() || !IsTypedAsItReads(found_.back().part))
          found_.push_back({begin});
        found_.back().part.text += literal[0];
        found_.back().end = at();
        literal.remove_prefix(1);
      } else if (absl::ascii_isblank(literal[0])) {
        literal.remove_prefix(1);  // The end of the last line has taken it.
      } else {
        return false;
      }
    }
    return true;
  }

  bool ReadLineEnd(Part::Kind kind) {
    static const RE2 kLineEnd(R"((?:\\|[ \t\v\f]*)(?:\r\n?|\n)[ \t]*)");
    const size_t begin = at();
    if (!RE2::Consume(&rest_, kLineEnd)) return false;
    AddCode(kind, begin);
    return true;
  }

  bool ReadCodeSpan(cmark_node* node) {
    const auto take_run = [this] {
      const size_t run = std::min(rest_.find_first_not_of('`'), rest_.size());
      rest_.remove_prefix(run);
      return run;
    };
    const size_t begin = at();
    const size_t opening = take_run();
    if (opening == 0) return false;
    do {
      if (!absl::StrContains(rest_, '`')) return false;
      rest_.remove_prefix(rest_.find('`'));
    } while (take_run() != opening);
    AddCode(Part::kWord, begin).text = cmark_node_get_literal(node);
    return true;
  }

  // `literal` lacks the indents of its lines, and the escapes of a cell's bars.
  bool SkipLiteral(std::string_view literal) {
    for (const char c : literal) {
      if (absl::ascii_isspace(c)) continue;
      rest_ = absl::StripLeadingAsciiWhitespace(rest_);
      if (c == '|') absl::ConsumePrefix(&rest_, "\\");
      if (!rest_.starts_with(c)) return false;
      rest_.remove_prefix(1);
    }
    return true;
  }

  bool ReadTag(std::string_view literal) {
    const size_t begin = at();
    if (!SkipLiteral(literal)) return false;
    AddCode(Part::kMark, begin);
    return true;
  }

  bool ReadEmphasis(cmark_node* node, size_t width, int depth) {
    const std::string_view mark = rest_.substr(0, width);
    if (mark.size() < width ||
        mark.find_first_not_of("*_~") != std::string::npos)
      return false;
    rest_.remove_prefix(width);
    const int id = AddCode(Part::kOpen, at() - width).id;
    if (!ReadChildren(node, depth) || !absl::ConsumePrefix(&rest_, mark))
      return false;
    AddCode(Part::kClose, at() - width, id);
    return true;
  }

  // One that is its own text, bare or in angle brackets.
  bool ReadAddress(cmark_node* node) {
    const size_t begin = at();
    const size_t before = found_.size();
    cmark_node* child = cmark_node_first_child(node);
    if (rest_.starts_with('<') && absl::StrContains(rest_, '>')) {
      rest_.remove_prefix(rest_.find('>') + 1);
    } else if (child == nullptr || cmark_node_get_literal(child) == nullptr) {
      return false;
    } else if (!absl::ConsumePrefix(&rest_, cmark_node_get_literal(child))) {
      found_.push_back({.part = {.kind = Part::kMark}});  // No text joins it.
      if (!ReadText(cmark_node_get_literal(child))) return false;
      found_.resize(before);
    }
    Part& code = AddCode(Part::kWord, begin);
    code.text = cmark_node_get_url(node);
    code.is_link = true;
    return true;
  }

  // Reads "(address 'title')" if it is there. `title` is left without its
  // quotation marks.
  bool SkipDestination(std::string_view& title) {
    static const RE2 kInBrackets(R"(<(?:[^<>\\\r\n]|\\.)*>)");
    static const RE2 kEnd(
        R"re((?s)(?:\s+("(?:\\.|[^"])*?"|'(?:\\.|[^'])*?'|\((?:\\.|[^()])*?\)))?\s*\))re");
    constexpr int kMostParentheses = 32;
    std::string_view rest = rest_;
    if (!absl::ConsumePrefix(&rest, "(")) return false;
    rest = absl::StripLeadingAsciiWhitespace(rest);
    if (!RE2::Consume(&rest, kInBrackets)) {
      size_t i = 0;
      for (int open = 0; i < rest.size() && !absl::ascii_isspace(rest[i]);
           ++i) {
        open += (rest[i] == '(') - (rest[i] == ')');
        if (open < 0 || open > kMostParentheses) break;
        i += rest[i] == '\\' && i + 1 < rest.size() &&
             absl::ascii_ispunct(rest[i + 1]);
      }
      rest.remove_prefix(i);
    }
    if (!RE2::Consume(&rest, kEnd, &title)) return false;
    if (!title.empty()) title = title.substr(1, title.size() - 2);
    rest_ = rest;
    return true;
  }

  // Reads from the "]" on. `label` stays empty unless the link's text is also
  // the label of its definition.
  bool SkipLinkEnd(size_t text_begin, std::string& label,
                   std::string_view& title) {
    static const RE2 kLabel(R"((?s)\[((?:[^\[\]\\]|\\.)*)\])");
    const size_t text_end = at();
    if (!absl::ConsumePrefix(&rest_, "]")) return false;
    if (SkipDestination(title)) return true;
    title = {};
    RE2::Consume(&rest_, kLabel, &label);
    const bool has_own = !absl::StripAsciiWhitespace(label).empty();
    label =
        has_own ? "" : text_->flat.substr(text_begin, text_end - text_begin);
    std::ranges::replace_if(label, absl::ascii_isspace, ' ');
    return true;
  }

  // Makes a branch of `text`, which lies in what is left of the last code.
  void BranchOff(std::string_view text) {
    if (!HasLetter(text) || text.find_first_of("\\&\r\n") != std::string::npos)
      return;
    Part& code = found_.back().part;
    std::string& last =
        code.branches.empty() ? code.spelling : code.branches.back().tail;
    const size_t begin = OffsetOf(text, text_->flat);
    last.resize(last.size() - (at() - begin));
    code.branches.push_back({.kind = Branch::kQuoted,
                             .parts = {{.text = std::string(text)}},
                             .tail = TypedSince(begin + text.size())});
  }

  bool ReadLink(cmark_node* node, int depth) {
    rest_.remove_prefix(1);
    const size_t text_begin = at();
    Part& open = AddCode(Part::kOpen, text_begin - 1);
    open.is_link = true;
    const int id = open.id;
    if (!ReadChildren(node, depth)) return false;
    const size_t text_end = at();
    std::string label;
    std::string_view title;
    if (!SkipLinkEnd(text_begin, label, title)) return false;
    Part& close = AddCode(Part::kClose, text_end, id);
    if (!label.empty()) close.text = absl::StrCat("][", label, "]");
    BranchOff(title);
    return true;
  }

  bool ReadImage(cmark_node* node, int depth) {
    const size_t begin = at();
    const size_t before = found_.size();
    if (!absl::ConsumePrefix(&rest_, "![")) return false;
    AddCode(Part::kMark, begin);
    const std::string_view start = rest_;
    if (!ReadChildren(node, depth)) return false;
    const std::string_view description(start.begin(), rest_.begin());
    const bool is_plain =
        found_.size() == before + 2 && IsTypedAsItReads(found_.back().part);
    found_.resize(before);
    std::string label;
    std::string_view title;
    if (!SkipLinkEnd(begin + 2, label, title)) return false;
    AddCode(Part::kOpaque, begin);
    if (is_plain && label.empty()) BranchOff(description);
    BranchOff(title);
    return true;
  }

  const BlockText* text_;
  std::string_view rest_;  // Of the flat text.
  int* next_id_;
  InlineStretches found_;
};

// `part` was read from a text as long as `typed`. Gives it the bytes of that
// one, and ids from `first_id` on. Takes those bytes off `typed`.
void Respell(Part& part, std::string_view& typed, int first_id, int& next_id) {
  const auto take = [&typed](std::string& text) {
    text = typed.substr(0, text.size());
    typed.remove_prefix(text.size());
  };
  if (IsTypedAsItReads(part)) part.spelling = part.text;
  take(part.spelling);
  if (part.kind != Part::kText) {
    part.id += first_id;
    next_id = std::max(next_id, part.id + 1);
  } else if (part.spelling == part.text) {
    part.spelling.clear();
  }
  for (Branch& branch : part.branches) {
    take(branch.lead);
    for (Part& inner : branch.parts) Respell(inner, typed, first_id, next_id);
    take(branch.tail);
  }
}

// The codes that a browser finds in `html`, which is as long as `typed`.
std::optional<InlineStretches> HtmlCodes(std::string_view html,
                                         std::string_view typed, int& next_id,
                                         bool with_text) {
  absl::StatusOr<Message> message =
      ParseMessage(html, {.syntaxes = {Syntax::kHtml}});
  if (!message.ok()) return std::nullopt;
  InlineStretches codes;
  const int first_id = next_id;
  std::string_view rest = typed;
  for (Part& part : message->parts) {
    const size_t begin = OffsetOf(rest, typed);
    const bool is_wanted = part.kind != Part::kText ||
                           part.spelling.starts_with('<') ||
                           (with_text && !part.spelling.empty());
    Respell(part, rest, first_id, next_id);
    if (is_wanted)
      codes.push_back({begin, OffsetOf(rest, typed), std::move(part)});
  }
  return codes;
}

// `below`, with the stretches of `above` in place of all that they cover.
InlineStretches Overlay(InlineStretches below, InlineStretches above,
                        std::string_view typed, int& next_id) {
  InlineStretches result;
  auto next = above.begin();
  size_t at = 0;
  for (InlineStretch& stretch : below) {
    const auto add_up_to = [&](size_t end) {
      if (at >= end) return;
      const std::string left(typed.substr(at, end - at));
      result.push_back({at, end, {.text = left}});
      if (IsTypedAsItReads(stretch.part)) return;
      result.back().part = {Part::kMark, left, left, next_id++};
    };
    for (; next != above.end() && next->begin < stretch.end; ++next) {
      add_up_to(next->begin);
      at = next->end;
      result.push_back(std::move(*next));
    }
    const size_t end = stretch.end;
    if (at == stretch.begin) {
      result.push_back(std::move(stretch));
    } else {
      add_up_to(end);
    }
    at = std::max(at, end);
  }
  return result;
}

// `flat`, in which each code and escape is a run of letters, unless `is_shown`.
template <typename Shown>
std::string Masked(std::string flat, const InlineStretches& stretches,
                   Shown is_shown) {
  for (const auto& [begin, end, part] : stretches) {
    const bool is_space =
        part.kind == Part::kSpace || part.kind == Part::kLineBreak;
    const bool is_emphasis =
        part.kind != Part::kText &&
        part.spelling.find_first_not_of("*_~") == std::string::npos;
    if (!IsTypedAsItReads(part) && !is_space && !is_emphasis && !is_shown(part))
      flat.replace(begin, end - begin, end - begin, 'x');
  }
  return flat;
}

// What GitHub and the generators of sites read in what CommonMark calls text.
InlineStretches ExtensionCodes(std::string masked, std::string_view typed,
                               int& next_id) {
  static const RE2 kCode(
      // A task's box or an alert; a heading's id; the fence of a note; an
      // import.
      R"((^\[(?:[ xX]|![A-Za-z]+)\]\s+|\s?\{[#.:][^{}]*\}$|)"
      R"(\s*(?m:^) *(?::::|!!! |import [^\n]* from ['"])[^\n]*\s*)|)"
      // A footnote's mark.
      R"((\[\^[^\[\]\s]+\])|)"
      // A formula; a wiki's link; a template's tag.
      R"(\$\$[^$]+\$\$|\$[^\s$](?:[^$\n]*[^\s$])?\$\d?|\[\[[^\[\]]+\]\]|\[TOC\]|)"
      R"(\{%[^{}]*%\}|\{\{[<%][^{}]*[>%]\}\})",
      RE2::Latin1);
  std::ranges::replace(masked, '\r', '\n');
  InlineStretches codes;
  std::array<std::string_view, 3> match;
  for (size_t at = 0; kCode.Match(masked, at, masked.size(), RE2::UNANCHORED,
                                  match.data(), match.size());) {
    const auto& [code, is_break, is_note] = match;
    const size_t begin = OffsetOf(code, masked);
    at = begin + code.size();
    if (code[0] == '$' && absl::ascii_isdigit(code.back()))
      continue;  // Prices.
    const Part::Kind kind = !is_break.empty() || IsTemplateLogic(code)
                                ? Part::kBreak
                            : !is_note.empty() ? Part::kAttached
                            : code[0] == '{'   ? Part::kOpaque
                                               : Part::kWord;
    const std::string spelling(typed.substr(begin, code.size()));
    codes.push_back({begin, at, {kind, spelling, spelling, next_id++}});
  }
  return codes;
}

// A half whose partner has become part of another code is a lone code.
std::vector<Part> PartsWithWholePairs(InlineStretches stretches) {
  const auto is_half = [](const Part& part) {
    return part.kind == Part::kOpen || part.kind == Part::kClose;
  };
  std::map<int, int> halves;
  for (const InlineStretch& stretch : stretches) {
    if (is_half(stretch.part)) ++halves[stretch.part.id];
  }
  std::vector<Part> parts;
  parts.reserve(stretches.size());
  for (InlineStretch& stretch : stretches) {
    Part& part = parts.emplace_back(std::move(stretch.part));
    if (is_half(part) && halves[part.id] == 1) part.kind = Part::kMark;
  }
  return parts;
}

}  // namespace

std::optional<std::vector<Part>> ReadMarkdownInlines(cmark_node* block,
                                                     const BlockText& text,
                                                     int& next_id) {
  InlineReader reader(text, next_id);
  if (!reader.ReadChildren(block, 0) || !reader.IsAtEnd()) return std::nullopt;
  InlineStretches found = reader.Take();

  const auto is_tag = [](const Part& part) { return part.kind == Part::kMark; };
  if (std::ranges::any_of(found, is_tag, &InlineStretch::part)) {
    std::string html = Masked(text.flat, found, is_tag);
    for (const auto& [begin, end, part] : found) {
      if (part.kind != Part::kText) continue;
      std::replace(html.data() + begin, html.data() + end, '<', '.');
    }
    std::optional<InlineStretches> tags =
        HtmlCodes(html, text.typed, next_id, /*with_text=*/false);
    if (!tags) return std::nullopt;
    found = Overlay(std::move(found), *std::move(tags), text.typed, next_id);
  }

  InlineStretches extensions = ExtensionCodes(
      Masked(text.flat, found, [](const Part&) { return false; }), text.typed,
      next_id);
  return PartsWithWholePairs(
      Overlay(std::move(found), std::move(extensions), text.typed, next_id));
}

std::optional<std::vector<Part>> ReadMarkdownHtml(const BlockText& text,
                                                  int& next_id) {
  static const RE2 kLineEnd(R"(([ \t]*[\r\n]\s*))", RE2::Latin1);
  std::optional<InlineStretches> codes =
      HtmlCodes(text.flat, text.typed, next_id, /*with_text=*/true);
  if (!codes) return std::nullopt;

  // The end of a line takes the marks of quotes with it.
  InlineStretches lines;
  const auto add_text = [&](size_t begin, size_t end) {
    if (begin < end)
      lines.push_back(
          {begin, end, {.text = text.flat.substr(begin, end - begin)}});
  };
  size_t at = 0;
  std::string_view rest = text.flat;
  for (std::string_view end; RE2::FindAndConsume(&rest, kLineEnd, &end);) {
    const size_t begin = OffsetOf(end, text.flat);
    add_text(at, begin);
    at = begin + end.size();
    const std::string typed(text.typed.substr(begin, end.size()));
    lines.push_back({begin, at, {Part::kSpace, typed, typed, next_id++}});
  }
  add_text(at, text.flat.size());
  InlineStretches found =
      Overlay(std::move(lines), *std::move(codes), text.typed, next_id);

  // It is HTML only while its first tag stays first, and alone in its line.
  for (size_t i = 0; i < 2 && i < found.size(); ++i) {
    Part::Kind& kind = found[i].part.kind;
    if (i == 0 ? kind != Part::kText : kind == Part::kSpace)
      kind = Part::kBreak;
  }
  return PartsWithWholePairs(std::move(found));
}

}  // namespace tokendrop
