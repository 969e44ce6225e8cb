#ifndef TOKENDROP_TEXT_MESSAGE_MARKDOWN_TREE_H_
#define TOKENDROP_TEXT_MESSAGE_MARKDOWN_TREE_H_

#include <cmark-gfm.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "text/message/message.h"

// What the files that read and write Markdown share.
namespace tokendrop {

using MarkdownTree = std::unique_ptr<cmark_node, decltype(&cmark_node_free)>;

// Thread-safe. A footnote's definition comes as an item of a list.
MarkdownTree ParseMarkdownTree(std::string_view text);

// The text of a block, from its first character to its last.
struct BlockText {
  std::string_view typed;

  // The same, with spaces in place of the marks of quotes that start its lines.
  std::string flat;
};

// Each gives the parts of a block, and numbers its codes from `next_id` on.
// They give nothing if they cannot tell where each part was typed.
std::optional<std::vector<Part>> ReadMarkdownInlines(cmark_node* block,
                                                     const BlockText& text,
                                                     int& next_id);
std::optional<std::vector<Part>> ReadMarkdownHtml(const BlockText& text,
                                                  int& next_id);

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_MESSAGE_MARKDOWN_TREE_H_
