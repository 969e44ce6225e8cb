#ifndef TOKENDROP_TEXT_HANDLING_PARTS_H_
#define TOKENDROP_TEXT_HANDLING_PARTS_H_

#include <string_view>
#include <vector>

#include "text/handling/masked_text.h"

namespace tokendrop {

// The stretches of `masked.text` that are translated one by one: its sentences
// or, without `split`, what lies between its blocks.
std::vector<std::string_view> SplitParts(const MaskedText& masked,
                                         const TextRules& rules, bool split,
                                         const CallContext& call);

// `part` without what can be copied at its ends: spaces, a list's bullet,
// emoji, and tags around all of it. Empty if it has nothing to translate.
std::string_view CoreOf(std::string_view part, const MaskedText& masked,
                        const TextRules& rules);

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_HANDLING_PARTS_H_
