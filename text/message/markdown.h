#ifndef TOKENDROP_TEXT_MESSAGE_MARKDOWN_H_
#define TOKENDROP_TEXT_MESSAGE_MARKDOWN_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "text/message/message.h"

// CommonMark with GitHub's extensions and front matter. All that lies between
// the texts of two blocks is one kBreak.
//
//   typed      > See [the *list*](#a)
//              > below.
//
//   kBreak     "> "            before a paragraph
//   kText      "See "
//   kOpen      "["
//   kText      "the "
//   kOpen, kText, kClose       "*", "list", "*"
//   kClose     "](#a)"
//   kSpace     "\n> "
//   kText      "below."
//   kBreak     "\n"            before the end
namespace tokendrop {

// cmark-gfm may make a node of its tree for each byte of Markdown. It also
// fills short rows of a table, and visits each open quote or list at each line.
inline constexpr size_t kMaxMarkdownBytes = 4 << 20;
inline constexpr size_t kMaxMarkdownCells = 1'000'000;
inline constexpr size_t kMaxMarkdownColumns = 200;
inline constexpr size_t kMaxMarkdownIndent = 200;

// `text` must be UTF-8. Only what is past the limits is refused.
absl::StatusOr<Message> ParseMarkdown(std::string_view text,
                                      size_t most_codes = kMaxCodes);

// Gives back byte for byte a block that has no new text. Escapes no more than
// it must. `message` may be a part of one that was parsed, if it starts where a
// block does.
std::string WriteMarkdown(const Message& message);

enum class MarkdownBlock : uint8_t {
  kNone,
  kParagraph,
  kHeading,
  kUnderlinedHeading,
  kCell,
  kHtml,
  kUnread,  // It is one code, as we could not follow cmark-gfm's reading of it.
  kEnd,
};

// The block that starts after `part`.
MarkdownBlock BlockAfter(const Part& part);

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_MESSAGE_MARKDOWN_H_
