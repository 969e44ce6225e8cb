// Whether a star or a bracket needs an escape depends on all that is around it.
// So a block is first written in a way that cannot go wrong, and a plainer way
// is taken if cmark-gfm makes the same HTML of it.
//
//   kSafe      <em>Nur</em> 2 \* 3, in a\_b
//   kEscaped   *Nur* 2 \* 3, in a\_b
//   kPlain     *Nur* 2 * 3, in a_b

#include <re2/re2.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/types/span.h"
#include "text/message/markdown.h"
#include "text/message/markdown_tree.h"

namespace tokendrop {
namespace {

enum class Care : uint8_t { kPlain, kEscaped, kSafe };

constexpr std::string_view kInlineSigns = "\\`*_[]<&~|";

std::string Backslashed(std::string_view text, std::string_view signs) {
  std::string escaped;
  for (const char c : text) {
    if (absl::StrContains(signs, c)) escaped += '\\';
    escaped += c == '\n' || c == '\r' ? ' ' : c;
  }
  return escaped;
}

std::string RenderMarkdown(std::string_view markdown) {
  const std::unique_ptr<char, decltype(&std::free)> html(
      cmark_render_html(ParseMarkdownTree(markdown).get(), CMARK_OPT_UNSAFE,
                        nullptr),
      std::free);
  return html.get();
}

std::string AsHtml(absl::Span<const Part> parts) {
  return WriteMessage(
      {.parts = {parts.begin(), parts.end()}, .layers = {{Syntax::kHtml}}},
      [](std::string_view text) {
        return absl::StrReplaceAll(text, {{"|", "&#124;"}, {"\n", " "}});
      });
}

// A link's end or an image, with its title and description.
std::string WithBranches(const Part& code) {
  std::string written = code.spelling;
  for (const Branch& branch : code.branches) {
    const std::string_view signs = branch.tail.starts_with(']')   ? kInlineSigns
                                   : branch.tail.starts_with('"') ? "\\&|\""
                                   : branch.tail.starts_with('\'') ? "\\&|'"
                                                                   : "\\&|()";
    const bool is_new = HasNewText(branch.parts);
    for (const Part& part : branch.parts)
      written += is_new ? Backslashed(Typed(part), signs) : Typed(part);
    written += branch.tail;
  }
  return written;
}

class InlineWriter {
 public:
  InlineWriter(absl::Span<const Part> parts, MarkdownBlock block, Care care)
      : block_(block), care_(care) {
    for (const Part& part : parts) Add(part);
    // At the end of a block, the end of a line would end it sooner.
    if (line_start_ == text_.size()) text_.resize(last_line_end_);
  }

  const std::string& text() const { return text_; }

  // What a reader would see of it, in a block of its kind.
  std::string Html() const {
    static const RE2 kLineStart(R"((?:\r\n?|\n)[ \t>]*)", RE2::Latin1);
    std::string text = text_;
    RE2::GlobalReplace(&text, kLineStart, "\n");
    if (block_ == MarkdownBlock::kHeading) text.insert(0, "# ");
    if (block_ == MarkdownBlock::kCell) text = "|" + text + "|\n|-|";
    return RenderMarkdown(absl::StrCat(text, "\n", definitions_));
  }

 private:
  std::string_view Line() const {
    return std::string_view(text_).substr(line_start_);
  }

  bool LinesStartBlocks() const {
    return block_ != MarkdownBlock::kHeading && block_ != MarkdownBlock::kCell;
  }

  void Add(const Part& part) {
    const std::string& typed = part.spelling;
    if (part.kind == Part::kText) {
      AddText(part);
    } else if (part.is_link && part.kind == Part::kWord) {
      AddAddress(part);
    } else if (typed.starts_with('<')) {
      AddTag(part);
    } else if (part.kind == Part::kSpace || part.kind == Part::kLineBreak) {
      AddLineEnd(part);
    } else if (part.kind == Part::kOpen || part.kind == Part::kClose) {
      AddHalf(part);
    } else {
      if (typed.starts_with('`') && text_.ends_with('`')) text_ += ' ';
      text_ += WithBranches(part);
      if (part.kind == Part::kBreak &&
          typed.find_first_of("\r\n") != std::string::npos &&
          (absl::ascii_isspace(typed.back()) || typed.ends_with('>')))
        line_start_ = last_line_end_ = text_.size();
    }
  }

  bool NeedsEscape(char c, bool is_last) const {
    const std::string_view line = Line();
    if (!absl::ascii_ispunct(c)) return false;
    if (absl::StrContains(kInlineSigns, c)) return true;
    if (c == '!' && is_last) return true;
    if ((c == '(' || c == ':') && line.ends_with(']')) return true;
    if (!LinesStartBlocks()) return c == '#';
    if (line.empty()) return absl::StrContains("#>-+=:", c);
    return (c == '.' || c == ')') && line.size() < 10 &&
           std::ranges::all_of(line, absl::ascii_isdigit);
  }

  void AddText(const Part& part) {
    has_text_ = has_text_ || !absl::StripAsciiWhitespace(part.text).empty();
    link_is_new_ = link_is_new_ || part.is_new;
    if (!part.is_new && !part.spelling.empty()) {
      text_ += part.spelling;
      return;
    }
    for (size_t i = 0; i < part.text.size(); ++i) {
      const char c = part.text[i];
      if (absl::ascii_isspace(c) && Line().empty()) continue;
      if (care_ != Care::kPlain && NeedsEscape(c, i + 1 == part.text.size()))
        text_ += '\\';
      text_ += c == '\n' || c == '\r' ? ' ' : c;
    }
  }

  // A bare address would take in the letters that touch it.
  void AddAddress(const Part& part) {
    const bool is_bare = !part.spelling.starts_with('<');
    if (is_bare && in_link_) {
      after_link_.push_back(&part);  // Inside, it would be no link.
    } else if (care_ != Care::kSafe || !is_bare) {
      text_ += part.spelling;
    } else {
      absl::StrAppend(&text_, "[", Backslashed(part.spelling, kInlineSigns),
                      "](<", Backslashed(part.text, "\\&<>|"), ">)");
    }
  }

  // At the start of a line, a comment or a <div> would start a block of HTML.
  void AddTag(const Part& part) {
    const std::string tag = AsHtml({&part, 1});
    if (Line().empty() && LinesStartBlocks() &&
        !RenderMarkdown(tag + "x").starts_with("<p>" + tag.substr(0, 2)))
      text_ += "&#8288;";  // A joiner, which has no width.
    text_ += tag;
  }

  // An empty line would end the block. A first line that is one tag would make
  // it HTML.
  void AddLineEnd(const Part& part) {
    const bool is_hard = part.kind == Part::kLineBreak;
    const size_t end = part.spelling.find_first_of("\r\n");
    if (end == std::string::npos) {
      text_ += part.spelling;
      return;
    }
    while (Line().ends_with(' ')) text_.pop_back();
    const bool is_bare =
        Line().empty() ||
        (line_start_ == 0 && !has_text_ && text_.starts_with('<') &&
         std::ranges::count(text_, '<') == 1);
    if (is_bare && !is_hard) {
      if (!Line().empty()) text_ += ' ';
      return;
    }
    if (!Line().empty()) last_line_end_ = text_.size();
    text_ += is_bare ? "\\" + part.spelling.substr(end) : part.spelling;
    line_start_ = text_.size();
  }

  void AddHalf(const Part& part) {
    const std::string& typed = part.spelling;
    if (typed == "[") {
      in_link_ = true;
      link_is_new_ = false;
      text_ += typed;
    } else if (typed.starts_with(']')) {
      AddLinkEnd(part);
      for (const Part* address : std::exchange(after_link_, {})) {
        text_ += ' ';
        AddAddress(*address);
      }
    } else if (care_ == Care::kSafe) {
      absl::StrAppend(&text_, part.kind == Part::kOpen ? "<" : "</",
                      typed.starts_with('~') ? "del"
                      : typed.size() == 1    ? "em"
                                             : "strong",
                      ">");
    } else {
      text_ += typed;
    }
  }

  // A link that was its own label, "[list]", keeps that: "[Liste][list]".
  void AddLinkEnd(const Part& part) {
    in_link_ = false;
    if (!part.text.starts_with("][")) {
      text_ += WithBranches(part);
      return;
    }
    absl::StrAppend(&definitions_, "\n", part.text.substr(1), ": x");
    text_ += link_is_new_ || care_ != Care::kPlain ? part.text : part.spelling;
  }

  MarkdownBlock block_;
  Care care_;
  std::string text_;
  std::string definitions_;  // Of the labels that `text_` uses.
  size_t line_start_ = 0;
  size_t last_line_end_ = 0;
  bool has_text_ = false;
  bool in_link_ = false;
  bool link_is_new_ = false;
  std::vector<const Part*> after_link_;
};

std::string WriteInlines(absl::Span<const Part> parts, MarkdownBlock block) {
  const InlineWriter safe(parts, block, Care::kSafe);
  std::string html;
  for (const Care care : {Care::kPlain, Care::kEscaped}) {
    const InlineWriter plainer(parts, block, care);
    if (plainer.text() == safe.text()) break;
    if (html.empty()) html = safe.Html();
    if (plainer.Html() == html) return plainer.text();
  }
  return safe.text();
}

}  // namespace

std::string WriteMarkdown(const Message& message) {
  std::string written;
  MarkdownBlock block = MarkdownBlock::kParagraph;
  std::vector<Part> parts;
  const auto end_block = [&] {
    if (!HasNewText(parts)) {
      for (const Part& part : parts) written += Typed(part);
    } else {
      written += block == MarkdownBlock::kHtml ? AsHtml(parts)
                                               : WriteInlines(parts, block);
    }
    parts.clear();
  };
  for (const Part& part : message.parts) {
    if (BlockAfter(part) == MarkdownBlock::kNone) {
      parts.push_back(part);
      continue;
    }
    end_block();
    block = BlockAfter(part);
    written += part.spelling;
  }
  end_block();
  return written;
}

}  // namespace tokendrop
