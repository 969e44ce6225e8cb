// Finds where the text of each block was typed. cmark-gfm's own positions are
// wrong after a link's definition, in a lazy line and in a table, so we take
// only a line to start from, and look for the block's content there.

#include "text/message/markdown.h"

#include <cmark-gfm-extension_api.h>
#include <re2/re2.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/names.h"
#include "base/status.h"
#include "text/lines.h"
#include "text/markup.h"
#include "text/message/markdown_tree.h"
#include "text/tokens.h"

// Its header includes a file that the package does not install.
extern "C" void cmark_gfm_core_extensions_ensure_registered();

namespace tokendrop {
namespace {

// The `text` of the break before each kind of block.
constexpr EnumNames<MarkdownBlock, 8> kBlockNames{
    "block",
    {"", "a paragraph", "a heading", "an underlined heading", "a cell",
     "a block of HTML", "an unread block", "the end"}};

// Its settings belong to a site's generator, so it is copied.
size_t FrontMatterLength(std::string_view text) {
  static const RE2 kFrontMatter(
      R"((?s)\s*?(?:---[ \t]*[\r\n]+(?:#[^\r\n]*\s+)*[^\s:#*>][^\r\n:]*:\s.*?)"
      R"([\r\n]?(?m:^|\r)(?:---|\.\.\.)|\+\+\+[ \t]*[\r\n].*?(?m:^|\r)\+\+\+))"
      R"([ \t]*(?:[\r\n]|$))",
      RE2::Latin1);
  std::string_view rest = text;
  RE2::Consume(&rest, kFrontMatter);
  return text.size() - rest.size();
}

absl::Status CheckMarkdownLimits(const std::vector<std::string_view>& lines,
                                 size_t lines_before) {
  static const RE2 kMarks(
      R"(((?:[ \t]*(?:>|(?:[-+*]|\d+[.)]|\[\^\S*\]:)[ \t]))+))", RE2::Latin1);
  size_t columns = 0;  // Of the table that this line may be a row of.
  size_t cells = 0;
  size_t bytes = 0;
  for (size_t i = 0; i < lines.size(); ++i) {
    const std::string_view line = lines[i];
    std::string_view rest = line;
    std::string_view marks;
    if (line.size() > kMaxMarkdownIndent &&
        RE2::Consume(&rest, kMarks, &marks) &&
        marks.size() > kMaxMarkdownIndent) {
      return Invalid("line ", lines_before + i + 1,
                     " nests quotes or lists past the limit of ",
                     kMaxMarkdownIndent, " characters");
    }
    if (absl::StripAsciiWhitespace(line).empty()) {
      columns = 0;
    } else if (line.find_first_not_of(" \t\v\f>|:-") == std::string::npos) {
      columns = std::max<size_t>(columns, std::ranges::count(line, '|'));
    }
    if (columns > 0) {
      columns = std::max<size_t>(columns, std::ranges::count(line, '|'));
      cells += columns;
    }
    if (columns > kMaxMarkdownColumns + 1 || cells > kMaxMarkdownCells) {
      return Invalid("line ", lines_before + i + 1,
                     " is in a table past the limits of ", kMaxMarkdownColumns,
                     " columns, and ", kMaxMarkdownCells, " cells in all");
    }
    // The parser fills a short row up, so a few bytes could make many cells.
    constexpr size_t kMostCellsBeyondBytes = 10'000;
    bytes += line.size() + 1;
    if (cells > bytes + kMostCellsBeyondBytes) {
      return Invalid("line ", lines_before + i + 1,
                     " is in a table whose rows lack most of their cells; put "
                     "a blank line after the table");
    }
  }
  return absl::OkStatus();
}

std::string_view ContentOf(cmark_node* block) {
  return cmark_node_get_type(block) == CMARK_NODE_HTML_BLOCK
             ? cmark_node_get_literal(block)
             : cmark_node_get_string_content(block);
}

MarkdownBlock KindOfBlock(cmark_node* node) {
  switch (cmark_node_get_type(node)) {
    case CMARK_NODE_PARAGRAPH:
      return MarkdownBlock::kParagraph;
    case CMARK_NODE_HEADING:
      return cmark_node_get_end_line(node) > cmark_node_get_start_line(node)
                 ? MarkdownBlock::kUnderlinedHeading
                 : MarkdownBlock::kHeading;
    case CMARK_NODE_HTML_BLOCK:
      return MarkdownBlock::kHtml;
    default:
      return cmark_node_get_type_string(node) == std::string_view("table_cell")
                 ? MarkdownBlock::kCell
                 : MarkdownBlock::kNone;
  }
}

class BlockReader {
 public:
  // `lines` are those of `text` that cmark-gfm has read.
  BlockReader(std::string_view text, std::vector<std::string_view> lines)
      : text_(text),
        lines_(std::move(lines)),
        passed_(OffsetOf(lines_[0], text)) {}

  void Read(cmark_node* block, MarkdownBlock kind) {
    // The content of an empty cell is memory that was never written.
    if (kind != MarkdownBlock::kHtml &&
        cmark_node_first_child(block) == nullptr)
      return;
    const std::string_view content =
        absl::StripAsciiWhitespace(ContentOf(block));
    const std::optional<BlockText> found = Locate(block, kind, content);
    if (found) passed_ = OffsetOf(found->typed, text_) + found->typed.size();
    const bool is_excluded = excluded_depth_ > 0;
    if (found && kind == MarkdownBlock::kHtml) FollowExclusion(found->flat);
    if (is_excluded) return;
    std::optional<std::vector<Part>> parts;
    if (found) {
      parts = kind == MarkdownBlock::kHtml
                  ? ReadMarkdownHtml(*found, next_id_)
                  : ReadMarkdownInlines(block, *found, next_id_);
    }
    if (!parts) {
      const size_t line = OffsetOf(lines_[FirstLine(block, kind)], text_);
      if (HasLetter(content))
        AddBreak(MarkdownBlock::kUnread, std::max(written_, line));
      return;
    }
    AddBreak(kind, OffsetOf(found->typed, text_));
    codes_ +=
        parts->size() - std::ranges::count(*parts, Part::kText, &Part::kind);
    std::ranges::move(*parts, std::back_inserter(parts_));
    written_ = passed_;
  }

  size_t codes() const { return codes_; }

  std::vector<Part> Finish() {
    AddBreak(MarkdownBlock::kEnd, text_.size());
    return std::move(parts_);
  }

 private:
  void AddBreak(MarkdownBlock kind, size_t end) {
    parts_.push_back(
        {.kind = Part::kBreak,
         .text = kBlockNames.Name(kind),
         .spelling = std::string(text_.substr(written_, end - written_)),
         .id = next_id_++});
    written_ = end;
    ++codes_;
  }

  // An element that says translate="no" may hold blocks of Markdown.
  void FollowExclusion(const std::string& html) {
    const absl::StatusOr<std::vector<Tag>> tags = FindTags(html, Markup::kHtml);
    if (!tags.ok()) return;
    for (const Tag& tag : *tags) {
      if (excluded_depth_ > 0) {
        if (tag.name != excluded_) continue;
        excluded_depth_ += (tag.kind == Tag::kOpen) - (tag.kind == Tag::kClose);
      } else if (tag.kind == Tag::kOpen && tag.name != "p" &&
                 !OwnTranslateMode(tag.In(html)).value_or(true)) {
        excluded_ = tag.name;
        excluded_depth_ = 1;
      }
    }
  }

  // No later than the line where the block's text starts.
  size_t FirstLine(cmark_node* block, MarkdownBlock kind) const {
    int line = cmark_node_get_start_line(block);
    if (kind == MarkdownBlock::kCell)
      line = cmark_node_get_start_line(cmark_node_parent(block));
    // A paragraph that a table has cut short has no position.
    if (line == 0 && cmark_node_next(block) != nullptr)
      line = cmark_node_get_start_line(cmark_node_next(block));
    return std::clamp<size_t>(line, 1, lines_.size()) - 1;
  }

  std::optional<BlockText> Locate(cmark_node* block, MarkdownBlock kind,
                                  std::string_view content) const {
    size_t first = FirstLine(block, kind);
    if (kind == MarkdownBlock::kCell)
      return FindInLine(absl::StrReplaceAll(content, {{"|", "\\|"}}), first, 0);
    if (kind == MarkdownBlock::kHeading)
      return FindInLine(content, first, lines_[first].find("# ") + 1);
    const std::vector<std::string_view> wanted = absl::StrSplit(content, '\n');
    // Definitions of links may come first, and the content lacks them.
    const auto last = static_cast<size_t>(cmark_node_get_end_line(block));
    if (kind == MarkdownBlock::kParagraph && last >= wanted.size())
      return MatchLines(wanted, last - wanted.size());
    if (kind != MarkdownBlock::kUnderlinedHeading)
      return MatchLines(wanted, first);
    for (; first + wanted.size() < std::min(last, lines_.size()); ++first) {
      const std::string_view below = lines_[first + wanted.size()];
      if (below.find_first_not_of(" \t>=-") != std::string::npos) continue;
      return MatchLines(wanted, first);
    }
    return std::nullopt;
  }

  // Looks in `line` from `column` on, or in the line that we have reached.
  std::optional<BlockText> FindInLine(std::string_view content, size_t line,
                                      size_t column) const {
    size_t from = std::max(passed_, OffsetOf(lines_[line], text_) + column);
    // A table's position is that of the paragraph which it has cut short.
    const auto end_of_line = [&] {
      return OffsetOf(lines_[line], text_) + lines_[line].size();
    };
    from = text_.find_first_not_of(" \t\r\n", from);
    while (line + 1 < lines_.size() && end_of_line() <= from) ++line;
    const size_t at = text_.substr(0, end_of_line()).find(content, from);
    if (at == std::string::npos) return std::nullopt;
    return BlockText{text_.substr(at, content.size()), std::string(content)};
  }

  // Each of `wanted` is the end of a line, from the line `first` on.
  std::optional<BlockText> MatchLines(
      const std::vector<std::string_view>& wanted, size_t first) const {
    if (first + wanted.size() > lines_.size()) return std::nullopt;
    BlockText found;
    size_t begin = 0;
    for (size_t i = 0; i < wanted.size(); ++i) {
      const std::string_view end = absl::StripAsciiWhitespace(wanted[i]);
      const std::string_view line =
          absl::StripTrailingAsciiWhitespace(lines_[first + i]);
      if (!line.ends_with(end)) return std::nullopt;
      const size_t marks = line.size() - end.size();
      if (i == 0) {
        begin = OffsetOf(line, text_) + marks;
      } else {
        const size_t at = begin + found.flat.size();
        found.flat.append(text_.substr(at, OffsetOf(line, text_) - at));
        found.flat.append(marks, ' ');
      }
      found.flat.append(end);
    }
    if (begin < passed_) return std::nullopt;
    found.typed = text_.substr(begin, found.flat.size());
    return found;
  }

  std::string_view text_;
  std::vector<std::string_view> lines_;
  size_t passed_;       // The end of the last block that was found.
  size_t written_ = 0;  // The end of `parts_`.
  std::vector<Part> parts_;
  size_t codes_ = 0;
  int next_id_ = 0;
  std::string excluded_;  // The name of an open element with translate="no".
  int excluded_depth_ = 0;
};

}  // namespace

MarkdownTree ParseMarkdownTree(std::string_view text) {
  // cmark-gfm's footnotes move or drop their definitions, and read past the end
  // of a label that starts with an entity. A list's item holds the same blocks.
  static const RE2 kFootnote(R"((?m)((?:^|\r)[ >]*)\[\^[^\]\s]+\]:[ \t]*)",
                             RE2::Latin1);
  std::string listed(text);
  if (absl::StrContains(text, "[^"))
    RE2::GlobalReplace(&listed, kFootnote, "\\1+   ");

  // The extensions keep their special characters in one table for the process.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  cmark_gfm_core_extensions_ensure_registered();
  const std::unique_ptr<cmark_parser, decltype(&cmark_parser_free)> parser(
      cmark_parser_new(CMARK_OPT_DEFAULT), cmark_parser_free);
  for (const char* name : {"table", "strikethrough", "autolink"}) {
    cmark_parser_attach_syntax_extension(parser.get(),
                                         cmark_find_syntax_extension(name));
  }
  cmark_parser_feed(parser.get(), listed.data(), listed.size());
  return {cmark_parser_finish(parser.get()), cmark_node_free};
}

absl::StatusOr<Message> ParseMarkdown(std::string_view text,
                                      size_t most_codes) {
  if (text.size() > kMaxMarkdownBytes) {
    return Invalid("it is larger than the limit of ", kMaxMarkdownBytes >> 20,
                   " MiB for Markdown; split it");
  }
  const std::string_view front = text.substr(0, FrontMatterLength(text));
  const std::string_view body = text.substr(front.size());
  std::vector<std::string_view> lines = SplitLines(body);
  TD_RETURN_IF_ERROR(CheckMarkdownLimits(lines, SplitLines(front).size() - 1));

  const MarkdownTree tree = ParseMarkdownTree(body);
  const std::unique_ptr<cmark_iter, decltype(&cmark_iter_free)> walk(
      cmark_iter_new(tree.get()), cmark_iter_free);
  BlockReader reader(text, std::move(lines));
  for (cmark_event_type event;
       (event = cmark_iter_next(walk.get())) != CMARK_EVENT_DONE;) {
    cmark_node* node = cmark_iter_get_node(walk.get());
    const MarkdownBlock kind = KindOfBlock(node);
    if (event != CMARK_EVENT_ENTER || kind == MarkdownBlock::kNone) continue;
    reader.Read(node, kind);
    if (reader.codes() > most_codes)
      return Invalid("it has more than the limit of ", most_codes, " codes");
  }
  return Message{.parts = reader.Finish(), .flows = true};
}

MarkdownBlock BlockAfter(const Part& part) {
  if (part.kind != Part::kBreak) return MarkdownBlock::kNone;
  const auto* name = std::ranges::find(kBlockNames.names, part.text);
  if (name == kBlockNames.names.end()) return MarkdownBlock::kNone;
  return static_cast<MarkdownBlock>(name - kBlockNames.names.begin());
}

}  // namespace tokendrop
