#include "text/message/by_markup.h"

#include "text/message/markdown.h"

namespace tokendrop {

absl::StatusOr<Message> ParseMarkup(std::string_view text, Markup markup,
                                    ParseOptions options) {
  switch (markup) {
    case Markup::kMarkdown:
      return ParseMarkdown(text, options.most_codes);
    case Markup::kHtml:
      options.syntaxes.push_back(Syntax::kHtml);
      break;
    case Markup::kXml:
      options.syntaxes.push_back(Syntax::kXml);
      break;
    case Markup::kIcu:
      options.syntaxes.push_back(Syntax::kIcu);
      break;
    case Markup::kPrintf:
      options.syntaxes.push_back(Syntax::kPrintf);
      break;
    case Markup::kNone:
      break;
  }
  return ParseMessage(text, options);
}

std::string WriteMarkup(const Message& message, Markup markup) {
  return markup == Markup::kMarkdown ? WriteMarkdown(message)
                                     : WriteMessage(message);
}

}  // namespace tokendrop
