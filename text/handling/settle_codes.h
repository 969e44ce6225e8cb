#ifndef TOKENDROP_TEXT_HANDLING_SETTLE_CODES_H_
#define TOKENDROP_TEXT_HANDLING_SETTLE_CODES_H_

#include "text/handling/rules.h"

namespace tokendrop {

// Decides what the codes of `outline` are to one model. Afterwards none is a
// kOpaque or a kLineBreak, and each half of a pair has its `partner`. Refuses
// more than `most` codes.
absl::Status SettleCodes(Outline& outline, const TextRules& rules, size_t most);

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_HANDLING_SETTLE_CODES_H_
