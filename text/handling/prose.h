#ifndef TOKENDROP_TEXT_HANDLING_PROSE_H_
#define TOKENDROP_TEXT_HANDLING_PROSE_H_

#include <string>
#include <string_view>

#include "text/message/outline.h"

// The words of a text without its tags, placeholders and addresses, which
// would mislead a detector of languages.
namespace tokendrop {

// A copy of the outline's text, of the same length, with spaces for its codes.
std::string ProseOf(const Outline& outline);

// These give the start of a text, which is enough to tell its language. They
// give nothing for one that is malformed, or once `call` is over.
std::string ProseOf(Message message, const CallContext& call);
std::string ProseOf(std::string_view text, Markup markup,
                    const CallContext& call);

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_HANDLING_PROSE_H_
