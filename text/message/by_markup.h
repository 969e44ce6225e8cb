#ifndef TOKENDROP_TEXT_MESSAGE_BY_MARKUP_H_
#define TOKENDROP_TEXT_MESSAGE_BY_MARKUP_H_

#include <string>
#include <string_view>

#include "api/options.h"
#include "text/message/message.h"

namespace tokendrop {

// A text of a call, in the syntax that its `markup` names. That is added to the
// syntaxes of `options`.
absl::StatusOr<Message> ParseMarkup(std::string_view text, Markup markup,
                                    ParseOptions options = {});

std::string WriteMarkup(const Message& message, Markup markup);

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_MESSAGE_BY_MARKUP_H_
