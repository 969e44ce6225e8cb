// A whole file of Markdown, which text/message/markdown.h parses and writes.

#include <re2/re2.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/status.h"
#include "base/unicode.h"
#include "formats/documents/formats.h"
#include "text/message/markdown.h"

namespace tokendrop {
namespace {

// The anchors that links within the file lead to.
std::set<std::string> LinkedAnchors(std::string_view text) {
  static const RE2 kLink(R"((?:\]\(|\]:\s*|href=["']?)#([^\s"'>)]+))");
  std::set<std::string> anchors;
  for (std::string anchor; RE2::FindAndConsume(&text, kLink, &anchor);)
    anchors.insert(Lowercase(anchor));
  return anchors;
}

// As GitHub makes it from a heading.
std::string AnchorOf(const Message& heading) {
  std::string text;
  for (const Part& part : heading.parts) {
    if (part.kind == Part::kText || part.spelling.starts_with('`'))
      text += part.text;
  }
  std::string anchor;
  for (const char32_t c : ToUtf32(Lowercase(TrimBlank(text)))) {
    if (c == ' ' || c == '-' || c == '_' || IsLetterOrDigit(c))
      AppendUtf8(c == ' ' ? '-' : c, anchor);
  }
  return anchor;
}

// `block` starts with the break before it. `linked` is its anchor, or empty.
absl::Status AddMarkdownBlock(std::string_view typed, Message block,
                              std::string linked, ParsedDocument& document) {
  TD_ASSIGN_OR_RETURN(const size_t index,
                      document.AddPiece({.message = std::move(block),
                                         .line = document.LineOf(typed)}));
  document.AddSlot(typed, [index, linked = std::move(linked)](
                              absl::Span<ParsedDocument::Piece> pieces) {
    ParsedDocument::Piece& piece = pieces[index];
    if (const std::string anchor =
            linked.empty() ? "" : AnchorOf(piece.message);
        anchor != linked) {
      piece.remarks.push_back(absl::StrCat("links still lead to #", linked,
                                           ", but this heading is now #",
                                           anchor));
    }
    return WriteMarkdown(piece.message);
  });
  return absl::OkStatus();
}

}  // namespace

absl::Status FindMarkdownSlots(ParsedDocument& document,
                               const DocumentOptions& /*options*/) {
  constexpr size_t kMostCodes = 1'000'000;
  TD_ASSIGN_OR_RETURN(Message file, ParseMarkdown(document.text, kMostCodes));
  const std::set<std::string> anchors = LinkedAnchors(document.text);
  const auto starts_block = [](const Part& part) {
    return BlockAfter(part) != MarkdownBlock::kNone;
  };
  std::string_view rest = document.text;
  for (auto first = file.parts.begin(); first != file.parts.end();) {
    const MarkdownBlock kind = BlockAfter(*first);
    const auto last = std::find_if(first + 1, file.parts.end(), starts_block);
    rest.remove_prefix(std::exchange(first->spelling, {}).size());
    Message block{
        .parts = {std::move_iterator(first), std::move_iterator(last)},
        .flows = true};
    first = last;
    const std::string_view typed = TakeTyped(block.parts, rest);
    if (kind == MarkdownBlock::kUnread) {
      document.warnings.push_back(
          {.kind = kFaultNames.Name(Fault::kStructure),
           .line = document.LineOf(typed),
           .message = "its Markdown is too unusual to be translated safely"});
    }
    if (!HasWords(block.parts)) continue;
    const bool is_heading = kind == MarkdownBlock::kHeading ||
                            kind == MarkdownBlock::kUnderlinedHeading;
    std::string anchor = is_heading ? AnchorOf(block) : "";
    if (!anchors.contains(anchor)) anchor.clear();
    TD_RETURN_IF_ERROR(
        AddMarkdownBlock(typed, std::move(block), std::move(anchor), document));
  }
  return absl::OkStatus();
}

}  // namespace tokendrop
